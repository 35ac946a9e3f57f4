#include "common/interrupt.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>

enum {
	FROM_TERMINAL = 1 << 8
};

static atomic_int caught;

static void remember(int signal, siginfo_t *info, void *context)
{
	(void)context;
	caught = signal | (info->si_code == SI_KERNEL && signal != SIGHUP ? FROM_TERMINAL : 0);
}

struct tally_error *interrupts_catch(void)
{
	static const int signals[] = { SIGINT, SIGQUIT, SIGTERM, SIGHUP };
	const struct sigaction action = { .sa_sigaction = remember, .sa_flags = SA_SIGINFO };

	for (size_t i = 0; i < COUNT_OF(signals); i++) {
		struct sigaction old;

		if (sigaction(signals[i], NULL, &old))
			return error_system(errno, "cannot catch signals");
		/* Under nohup, a hang-up must stay without effect. */
		if (signals[i] == SIGHUP && old.sa_handler == SIG_IGN)
			continue;
		if (sigaction(signals[i], &action, NULL))
			return error_system(errno, "cannot catch signals");
	}
	return NULL;
}

int interrupt_take_only(bool *from_terminal)
{
	int taken = atomic_exchange(&caught, 0);

	*from_terminal = taken & FROM_TERMINAL;
	return taken & ~FROM_TERMINAL;
}

int interrupt_take(pid_t command)
{
	bool from_terminal;
	int signal = interrupt_take_only(&from_terminal);

	if (signal && command > 0 && !from_terminal)
		kill(command, signal);
	return signal;
}
