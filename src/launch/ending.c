/* Waiting for a workload, passing interrupts on to it, and ending it. */
#include <errno.h>

#include "base/clock.h"
#include "launch/workload.h"

/* Helpers that end with the command, such as Python's resource tracker, take a moment to. */
#define CHILDREN_GRACE_NS (200 * NS_PER_MS)
#define LATE_RELAY_NS (500 * NS_PER_MS)
#define INTERRUPT_GRACE_NS NS_PER_SECOND
#define TERMINATION_GRACE_NS (2 * NS_PER_SECOND)
#define KILL_AGAIN_NS (20 * NS_PER_MS) /* a process may fork while the tree is being listed */

static bool is_over(const struct workload *workload)
{
	const struct tree *tree = &workload->tree;

	if (!tree->root || tree->state.all_ended)
		return true;
	return tree->state.command_ended &&
	       (workload->ending.has_given_up || (tree->has_keeper && tree->reports < 0));
}

static void send_signal(const struct workload *workload, int signal)
{
	if (workload->options.whole_tree)
		tree_signal(&workload->tree, signal);
	else if (workload->pid)
		kill(workload->pid, signal);
}

static void escalate(struct workload *workload, int signal)
{
	uint64_t now = monotonic_ns();

	send_signal(workload, signal);
	/* What has gained privileges cannot be killed. */
	if (signal == SIGKILL && workload->ending.last_signal != SIGKILL)
		workload->ending.give_up_at = now + TERMINATION_GRACE_NS;
	workload->ending.last_signal = signal;
	workload->ending.relay_at = NEVER;
	workload->ending.escalate_at =
		now + (signal == SIGKILL ? KILL_AGAIN_NS : TERMINATION_GRACE_NS);
}

void workload_terminate(struct workload *workload)
{
	if (is_over(workload))
		return;
	if (!workload->ending.last_signal)
		escalate(workload, SIGTERM);
	else if (workload->ending.escalate_at == NEVER)
		workload->ending.escalate_at = monotonic_ns() + TERMINATION_GRACE_NS;
}

static void take_next_step(struct workload *workload)
{
	bool is_first = !workload->ending.last_signal;

	escalate(workload, is_first ? SIGTERM : SIGKILL);
	if (is_first && workload->options.on_interrupt == INTERRUPT_TERMINATE)
		workload->ending.escalate_at = NEVER;
}

static void heed_interrupt(struct workload *workload, struct interrupt interrupt)
{
	enum on_interrupt manner = workload->options.on_interrupt;
	uint64_t now = monotonic_ns();

	if (workload->interrupts > 1 && manner != INTERRUPT_RELAY) {
		take_next_step(workload);
		return;
	}
	if (!interrupt.from_terminal) {
		workload->ending.relayed_signal = interrupt.signal;
		workload->ending.relay_at =
			now + (manner == INTERRUPT_RELAY_LATE ? LATE_RELAY_NS : 0);
	}
	if (manner >= INTERRUPT_TERMINATE && !workload->ending.last_signal)
		workload->ending.escalate_at = now + INTERRUPT_GRACE_NS;
}

static void send_what_is_due(struct workload *workload)
{
	if (monotonic_ns() >= workload->ending.relay_at) {
		send_signal(workload, workload->ending.relayed_signal);
		workload->ending.relay_at = NEVER;
	}
	if (monotonic_ns() >= workload->ending.escalate_at)
		take_next_step(workload);
	workload->ending.has_given_up =
		!workload->pid && monotonic_ns() >= workload->ending.give_up_at;
}

static void update(struct workload *workload)
{
	const struct tree_state *state = &workload->tree.state;
	const struct workload_options *options = &workload->options;

	tree_update(&workload->tree);
	if (workload->pid && state->command_ended && !options->whole_tree)
		workload->ending.give_up_at =
			options->ignores_children ? 0 : monotonic_ns() + CHILDREN_GRACE_NS;
	workload->pid = state->command_ended ? 0 : state->command;
	workload->wait_status = state->wait_status;
	workload->usage = state->usage;
}

static bool attend(struct workload *workload)
{
	struct interrupt interrupt = signals_take();

	workload->interrupts += interrupt.signal != 0;
	/* Once it is over the state stands still, since the last reading may have been taken. */
	if (is_over(workload))
		return true;
	update(workload);
	if (is_over(workload))
		return true;
	if (interrupt.signal)
		heed_interrupt(workload, interrupt);
	send_what_is_due(workload);
	return is_over(workload);
}

bool workload_reap(struct workload *workload, bool block)
{
	bool has_input;

	while (!attend(workload)) {
		if (!block)
			return false;
		error_discard(workload_sleep(workload, -1, NEVER, &has_input));
	}
	return true;
}

int workload_fd(const struct workload *workload)
{
	if (is_over(workload))
		return -1;
	return workload->tree.has_keeper ? workload->tree.reports : signals_fd();
}

struct tally_error *workload_poll(const struct workload *workload, struct pollfd *polled,
				  size_t count, uint64_t deadline)
{
	polled[0] = (struct pollfd){ workload_fd(workload), POLLIN };
	polled[1] = (struct pollfd){ signals_fd(), POLLIN };
	if (!is_over(workload))
		deadline =
			MIN(deadline, MIN(workload->ending.relay_at, workload->ending.escalate_at));
	if (!is_over(workload) && !workload->pid)
		deadline = MIN(deadline, workload->ending.give_up_at);

	uint64_t now = monotonic_ns(), left = deadline > now ? deadline - now : 0;
	struct timespec timeout = { (time_t)(left / NS_PER_SECOND), (long)(left % NS_PER_SECOND) };

	if (ppoll(polled, count, deadline == NEVER ? NULL : &timeout, NULL) < 0 && errno != EINTR)
		return error_system(errno, "cannot wait");
	return NULL;
}

struct tally_error *workload_sleep(const struct workload *workload, int fd, uint64_t deadline,
				   bool *has_input)
{
	struct pollfd polled[] = { [WORKLOAD_POLL_SLOTS] = { fd, POLLIN } };
	struct tally_error *error = workload_poll(workload, polled, COUNT_OF(polled), deadline);

	*has_input = polled[WORKLOAD_POLL_SLOTS].revents;
	return error;
}

void workload_destroy(struct workload *workload)
{
	if (!workload->tree.root)
		return;
	close_fd(&workload->socket);
	workload->options.ignores_children = true;
	if (!is_over(workload) && !attend(workload) &&
	    (workload->pid || workload->options.whole_tree)) {
		escalate(workload, SIGKILL);
		workload_reap(workload, true);
	}
	tree_close(&workload->tree);
}
