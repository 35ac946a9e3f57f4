/* The runs of tally stat: starting the count, waiting, intervals and the end. */
#include "base/clock.h"
#include "common/interrupt.h"
#include "common/message.h"
#include "count/session.h"
#include "stat/job.h"
#include "stat/signals.h"

/* Attached tasks are not tally's children, so their end has to be looked for. */
#define TASK_POLL_NS (50 * NS_PER_MS)
#define RELAY_DELAY_NS (500 * NS_PER_MS)
#define TERMINATION_GRACE_NS (2 * NS_PER_SECOND)

struct run {
	struct stat_job *job;
	struct session *session;
	uint64_t intervals; /* printed so far */
	uint64_t enable_at, interval_at, timeout_at, relay_at;
	int relayed_signal;
	bool stopped; /* the count is over */
	bool ended;   /* and so is the command */
	bool abandon_command;
};

static void run_free(struct run *run)
{
	session_close(run->session);
}

static struct tally_error *take_reading(struct run *run, bool final)
{
	const struct stat_observer *observer = run->job->observer;

	TRY(session_read(run->session));
	if (!observer)
		return NULL;
	return observer->reading(observer->context, run->job, session_table(run->session), final);
}

/* Deadlines are multiples of the interval from the start, so that delays do not add up. */
static struct tally_error *print_interval(struct run *run)
{
	const struct stat_options *options = &run->job->options;
	uint64_t period = options->interval_ms * NS_PER_MS;

	run->stopped = ++run->intervals == options->interval_count;
	TRY(take_reading(run, run->stopped));
	TRY(printer_interval(&run->job->printer, session_table(run->session)));
	run->interval_at += (monotonic_ns() - run->interval_at) / period * period + period;
	return NULL;
}

static struct tally_error *enable(struct run *run, bool on)
{
	TRY(session_enable(run->session, on));
	printer_announce(&run->job->printer, on ? "Events enabled" : "Events disabled");
	return NULL;
}

static struct tally_error *obey_control(struct run *run)
{
	struct control *control = &run->job->control;

	TRY(control_receive(control));
	for (enum control_command command; (command = control_next(control));) {
		if (command == CONTROL_ENABLE || command == CONTROL_DISABLE)
			TRY(enable(run, command == CONTROL_ENABLE));
		run->abandon_command |= command == CONTROL_STOP;
		TRY(control_acknowledge(control));
	}
	return NULL;
}

/*
 * The first interrupt is the command's to act on; a second stops the wait for it. One that was sent
 * to the whole process group has reached it already, so it gets time to end before tally passes it
 * on.
 */
static void heed_interrupt(struct run *run)
{
	pid_t command = session_workload(run->session)->pid;
	bool from_terminal;
	int signal = interrupt_take_only(&from_terminal);

	if (command && monotonic_ns() >= run->relay_at) {
		kill(command, run->relayed_signal);
		run->relay_at = NEVER;
	}
	if (!signal)
		return;
	run->abandon_command |= run->job->interrupted || !command;
	run->job->interrupted = true;
	if (!from_terminal) {
		run->relayed_signal = signal;
		run->relay_at = monotonic_ns() + RELAY_DELAY_NS;
	}
}

static struct tally_error *wait_for_something(struct run *run)
{
	const struct stat_job *job = run->job;
	bool watches_tasks = !job->options.command && job->target.tasks.count;
	uint64_t deadline =
		MIN(MIN(run->enable_at, run->interval_at), MIN(run->timeout_at, run->relay_at));
	bool has_input;

	if (watches_tasks)
		deadline = MIN(deadline, monotonic_ns() + TASK_POLL_NS);
	TRY(signals_wait(job->control.fd, deadline, &has_input));
	if (has_input)
		TRY(obey_control(run));
	heed_interrupt(run);
	TRY(session_tend(run->session, false, &run->ended));
	run->ended |= watches_tasks && session_tasks_ended(run->session);
	return NULL;
}

static struct tally_error *count_until_stopped(struct run *run)
{
	TRY(printer_prepare(&run->job->printer, session_table(run->session)));
	while (!run->stopped) {
		TRY(wait_for_something(run));

		uint64_t now = monotonic_ns();

		run->abandon_command |= now >= run->timeout_at;
		if (run->ended || run->abandon_command)
			break;
		if (now >= run->enable_at) {
			run->enable_at = NEVER;
			TRY(enable(run, true));
		}
		if (now >= run->interval_at)
			TRY(print_interval(run));
	}
	if (run->stopped)
		return NULL;
	TRY(take_reading(run, true));
	if (run->interval_at == NEVER)
		return NULL;
	return printer_interval(&run->job->printer, session_table(run->session));
}

/* After --interval-count the command runs on, as under perf; after --timeout it is ended. */
static struct tally_error *await_command(struct run *run)
{
	const struct workload *command = session_workload(run->session);
	int signal = SIGTERM;

	run->enable_at = run->interval_at = NEVER;
	while (command->pid) {
		if (monotonic_ns() >= run->timeout_at ||
		    (run->abandon_command && signal == SIGTERM)) {
			kill(command->pid, signal);
			signal = SIGKILL;
			run->timeout_at = monotonic_ns() + TERMINATION_GRACE_NS;
		}
		TRY(wait_for_something(run));
	}
	return NULL;
}

static uint64_t after(uint64_t start, uint64_t ms)
{
	return ms == NOT_GIVEN ? NEVER : start + ms * NS_PER_MS;
}

static struct tally_error *open_session(struct run *run)
{
	const struct stat_job *job = run->job;
	struct session_options options = {
		.events = job->events,
		.argv = job->options.command,
		.cpus = job->target.cpus.count ? &job->target.cpus : NULL,
		.tasks = job->target.tasks.items,
		.task_count = job->target.tasks.count,
		.whole_processes = job->target.whole_processes,
		.command_too = !job->options.target.pids && !job->options.target.tids,
		.no_inherit = job->options.no_inherit,
		.per_thread = job->options.tabulate.aggregation == AGGREGATE_THREAD,
		.start_disabled = job->options.delay_ms != 0,
		.aslr = job->options.context.aslr,
		.prepare_child = restore_for_child,
	};

	return session_open(&options, &run->session);
}

static void keep_status(struct stat_job *job, int status)
{
	job->status = job->status ? job->status : status;
}

/* A command that cannot be run gives 126 or 127, which the error's own status would hide. */
static struct tally_error *start(struct run *run, bool *started)
{
	const struct stat_options *options = &run->job->options;
	const struct workload *command = session_workload(run->session);

	if (options->delay_ms)
		printer_announce(&run->job->printer, "Events disabled");

	struct tally_error *error = session_begin(run->session);
	uint64_t began = session_start_time(run->session);

	*started = !error;
	run->interval_at = after(began, options->interval_ms);
	run->timeout_at = after(began, options->timeout_ms);
	run->enable_at = options->delay_ms > 0 ? after(began, (uint64_t)options->delay_ms) : NEVER;
	if (!error || !options->command || command->pid)
		return error;
	report_error(error);
	keep_status(run->job, workload_exit_status(command));
	return NULL;
}

/* Results are printed before the session closes, since closing a tracepoint takes a while. */
static struct tally_error *count_once(struct stat_job *job, bool is_last, bool *go_on)
{
	CLEANUP(run_free) struct run run = { job, .relay_at = NEVER };
	struct printer *printer = &job->printer;

	TRY(open_session(&run));
	TRY(start(&run, go_on));
	if (!*go_on)
		return NULL;

	AUTO_ERROR struct tally_error *failure = count_until_stopped(&run);

	const struct workload *command = session_workload(run.session);
	struct cpu_time times;

	run.abandon_command |= failure != NULL;
	TRY(await_command(&run));
	TRY(TAKE(failure));
	keep_status(job, workload_exit_status(command));
	times = cpu_time_of_usage(&command->usage);
	/* A run that was cut short would drag the mean down. */
	if (!job->interrupted || !printer->elapsed.count)
		TRY(printer_end_run(printer, session_table(run.session),
				    job->options.command ? &times : NULL));
	*go_on = !job->interrupted;
	return is_last || job->interrupted ? printer_totals(printer) : NULL;
}

static int exec_restored(void *unused, char *const argv[])
{
	restore_for_child(unused);
	return workload_exec(&(struct workload_options){ 0 }, argv);
}

/* --pre and --post. */
static struct tally_error *run_hook(struct stat_job *job, const char *option, const char *script,
				    bool *go_on)
{
	char *const argv[] = { "/bin/sh", "-c", (char *)script, NULL };
	CLEANUP(workload_destroy) struct workload shell = { 0 };
	bool has_input;

	if (!script)
		return NULL;
	TRY(workload_fork(&shell, &(struct workload_options){ argv, exec_restored }));
	TRY(workload_release(&shell));
	TRY(workload_await_exec(&shell, argv[0]));
	workload_reap(&shell, true);
	TRY(signals_wait(-1, 0, &has_input));

	int interrupt = interrupt_take(0);

	if (interrupt) {
		keep_status(job, 128 + interrupt);
		*go_on = false;
	}
	if (interrupt || !workload_exit_status(&shell))
		return NULL;
	note("the %s command failed with status %d", option, workload_exit_status(&shell));
	keep_status(job, workload_exit_status(&shell));
	*go_on = false;
	return NULL;
}

struct tally_error *stat_count(struct stat_job *job)
{
	const struct stat_options *options = &job->options;
	bool go_on = true;

	TRY(signals_take_over());
	for (uint64_t number = 1; go_on && (!options->repeat || number <= options->repeat);
	     number++) {
		TRY(run_hook(job, "--pre", options->pre, &go_on));
		if (!go_on)
			break;
		if (options->sync)
			sync();
		TRY(count_once(job, !options->repeat || number == options->repeat, &go_on));
		TRY(run_hook(job, "--post", options->post, &go_on));
	}
	TRY(printer_totals(&job->printer)); /* of the runs before a failure */
	return printer_close(&job->printer);
}
