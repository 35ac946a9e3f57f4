/* Runs itself again and again under a fast timer. No run may start with a signal blocked. */
#include <signal.h>
#include <time.h>
#include <unistd.h>

static void ignore(int number)
{
	(void)number;
}

/* The argument is as long as there are runs left. */
int main(int argc, char **argv)
{
	/* A timer of timer_create() ends at the exec, and SIGURG is harmless if it comes late. */
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGURG };
	struct itimerspec often = { .it_interval.tv_nsec = 100000, .it_value.tv_nsec = 30000 };
	sigset_t blocked;
	timer_t timer;

	if (argc != 2 || sigprocmask(SIG_BLOCK, NULL, &blocked) || sigismember(&blocked, SIGURG))
		return 1;
	if (!argv[1][0])
		return 0;
	if (signal(SIGURG, ignore) == SIG_ERR || timer_create(CLOCK_MONOTONIC, &event, &timer) ||
	    timer_settime(timer, 0, &often, NULL))
		return 2;
	argv[1]++;
	execv(argv[0], argv);
	return 3;
}
