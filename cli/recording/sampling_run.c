#include "recording/sampling_run.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>

#include "base/clock.h"
#include "common/interrupt.h"
#include "common/message.h"

enum {
	DRAIN_INTERVAL_MS = 100, /* all that a killed recording loses */
	GRACE_MS = 1000,         /* for the command to heed a signal, before a firmer one */
};

static void on_child(int number)
{
	(void)number; /* being caught ends the sampler's sleep */
}

struct tally_error *sampling_catch_signals(void)
{
	const struct sigaction child = { .sa_handler = on_child, .sa_flags = SA_NOCLDSTOP };

	if (sigaction(SIGCHLD, &child, NULL) || signal(SIGPIPE, SIG_IGN) == SIG_ERR ||
	    signal(SIGXFSZ, SIG_IGN) == SIG_ERR)
		return error_system(errno, "cannot catch signals");
	return interrupts_catch();
}

struct ending {
	uint64_t asked_ns; /* 0 until the user asks for the end */
	bool terminated;
};

/* The command gets the user's signal, a second later SIGTERM, and at a later request SIGKILL. */
static void attend_to_interrupts(struct ending *ending, pid_t command)
{
	bool interrupted = interrupt_take(command);

	if (interrupted && !ending->asked_ns)
		ending->asked_ns = monotonic_ns();
	if (!command || !ending->asked_ns)
		return;
	if (ending->terminated && interrupted) {
		kill(command, SIGKILL);
	} else if (!ending->terminated &&
		   monotonic_ns() - ending->asked_ns > GRACE_MS * NS_PER_MS) {
		kill(command, SIGTERM);
		ending->terminated = true;
	}
}

static unsigned time_to_wait(const struct run_hooks *hooks)
{
	uint64_t now = monotonic_ns(), due = now + DRAIN_INTERVAL_MS * NS_PER_MS;

	if (hooks->deadline_ns)
		due = MAX(now, MIN(due, *hooks->deadline_ns));
	return (unsigned)howmany(due - now, NS_PER_MS);
}

static struct tally_error *sample_until_over(struct sampler *sampler, const struct run_hooks *hooks)
{
	const struct workload *command = sampler_workload(sampler);
	struct ending ending = { 0 };

	if (hooks->started)
		TRY(hooks->started(hooks->context));
	while (!sampler_is_over(sampler)) {
		attend_to_interrupts(&ending, command->pid);
		if (ending.asked_ns && !command->pid)
			break;
		TRY(sampler_wait(sampler, time_to_wait(hooks)));
		TRY(sampler_drain(sampler));
		if (hooks->drained)
			TRY(hooks->drained(hooks->context));
	}
	return sampler_finish(sampler);
}

/* Gives a command that outlives the sampling a moment to clean up, before it is killed. */
static void dismiss(struct workload *command)
{
	uint64_t limit = monotonic_ns() + GRACE_MS * NS_PER_MS;

	kill(command->pid, SIGTERM);
	while (!workload_reap(command, false) && monotonic_ns() < limit)
		poll(NULL, 0, DRAIN_INTERVAL_MS);
}

struct tally_error *sampling_run(struct sampler *sampler, const struct run_hooks *hooks,
				 struct run_status *status)
{
	struct workload *command = sampler_workload(sampler);
	struct tally_error *error = sampler_start(sampler);

	status->cannot_run = error && workload_exit_status(command);
	error = error ?: sample_until_over(sampler, hooks);
	status->of_command = workload_exit_status(command);
	if (command->pid)
		dismiss(command);
	return error;
}

int sampling_exit_status(struct tally_error *error, const struct run_status *status)
{
	int own = report_error(error);

	return own && !status->cannot_run ? own : status->of_command;
}

void note_sampling_gaps(struct sampler *sampler, const char *remedy)
{
	const char *partial = sampler_partial_reason(sampler);

	array_for_each(event, &sampler_plan(sampler)->events) {
		if (event->lost && !sampler_has_overflowed(sampler))
			note("warning: the kernel says that %s lost %" PRIu64
			     " samples, though its "
			     "buffer had room",
			     event->name, event->lost);
		else if (event->lost)
			note("warning: %s lost %" PRIu64 " samples to a full buffer; %s",
			     event->name, event->lost, remedy);
		if (event->throttles)
			note("warning: the kernel throttled %s %" PRIu64 " times, and took no "
			     "samples meanwhile; sample less often",
			     event->name, event->throttles);
	}
	if (partial)
		note("warning: the samples are partial: %s", partial);
}
