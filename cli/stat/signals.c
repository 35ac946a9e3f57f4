#include "stat/signals.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>

#include "base/clock.h"
#include "common/interrupt.h"
#include "common/target.h"

static const int changed[] = { SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ };

static struct {
	sigset_t mask;
	struct sigaction actions[COUNT_OF(changed)];
} original;

static void wake_up(int signal)
{
	(void)signal;
}

/* SIGPIPE and SIGXFSZ are ignored, so that a write fails and can be reported. */
struct tally_error *signals_take_over(void)
{
	const struct sigaction wake = { .sa_handler = wake_up }, ignore = { .sa_handler = SIG_IGN };
	sigset_t blocked;
	bool failed = false;

	sigemptyset(&blocked);
	for (size_t i = 0; i < COUNT_OF(changed); i++) {
		sigaddset(&blocked, changed[i]);
		failed |= sigaction(changed[i], NULL, &original.actions[i]) != 0;
	}
	if (failed || sigprocmask(SIG_BLOCK, &blocked, &original.mask) ||
	    sigaction(SIGCHLD, &wake, NULL) || sigaction(SIGPIPE, &ignore, NULL) ||
	    sigaction(SIGXFSZ, &ignore, NULL))
		return error_system(errno, "cannot set up signals");
	return interrupts_catch();
}

void restore_for_child(void *unused)
{
	(void)unused;
	for (size_t i = 0; i < COUNT_OF(changed); i++)
		sigaction(changed[i], &original.actions[i], NULL);
	sigprocmask(SIG_SETMASK, &original.mask, NULL);
	restore_file_limit();
}

struct tally_error *signals_wait(int fd, uint64_t deadline, bool *has_input)
{
	uint64_t now = monotonic_ns(), left = deadline > now ? deadline - now : 0;
	struct timespec timeout = { (time_t)(left / NS_PER_SECOND), (long)(left % NS_PER_SECOND) };
	struct pollfd input = { fd, POLLIN };
	sigset_t mask = original.mask;

	sigdelset(&mask, SIGCHLD);

	int ready = ppoll(&input, 1, deadline == NEVER ? NULL : &timeout, &mask);

	*has_input = ready > 0;
	return ready < 0 && errno != EINTR ? error_system(errno, "cannot wait") : NULL;
}
