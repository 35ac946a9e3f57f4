/*
 * scenarios run NAME: run one, in the current folder.
 * scenarios not NAME: do all but that, to find what starting and ending cost.
 */
#include "scenario.h"

#include <inttypes.h>
#include <sys/time.h>

extern const struct scenario __start_scenarios[], __stop_scenarios[];

char *program_path;

void fail(const char *file, int line, const char *what)
{
	fprintf(stderr, "%s:%d: failed: %s (errno %d)\n", file, line, what, errno);
	_exit(1);
}

void check_equal(const char *file, int line, const char *what, uint64_t found, uint64_t wanted)
{
	if (found == wanted)
		return;
	fprintf(stderr, "found 0x%" PRIx64 ", wanted 0x%" PRIx64 "\n", found, wanted);
	fail(file, line, what);
}

void skip(const char *reason)
{
	fputs(reason, stderr);
	_exit(77);
}

uint8_t *map_pages(size_t count, int protection)
{
	void *pages = mmap(NULL, count * PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(pages != MAP_FAILED);
	return pages;
}

void handle(int number, signal_handler *handler, int flags)
{
	struct sigaction action = { .sa_sigaction = handler, .sa_flags = flags | SA_SIGINFO };

	CHECK(!sigaction(number, &action, NULL));
}

void use_alternate_stack(void)
{
	stack_t stack = { .ss_sp = map_pages(16, RW), .ss_size = 16 * PAGE };

	CHECK(!sigaltstack(&stack, NULL));
}

void change_mask(int how, int number)
{
	sigset_t set;

	CHECK(!sigemptyset(&set) && !sigaddset(&set, number) && !pthread_sigmask(how, &set, NULL));
}

bool is_blocked(int number)
{
	sigset_t set;

	CHECK(!pthread_sigmask(SIG_BLOCK, NULL, &set));
	return sigismember(&set, number);
}

void start_timer(long first_us, long interval_us)
{
	struct itimerval timer = { { 0, interval_us }, { 0, first_us } };

	CHECK(!setitimer(ITIMER_REAL, &timer, NULL));
}

greg_t *registers_of(void *context)
{
	return ((ucontext_t *)context)->uc_mcontext.gregs;
}

pthread_t start_thread(void *(*function)(void *), void *argument)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, function, argument));
	return thread;
}

void *join_thread(pthread_t thread)
{
	void *result;

	CHECK(!pthread_join(thread, &result));
	return result;
}

void write_file(const char *path, const char *contents, mode_t mode)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, mode);

	CHECK(fd >= 0 && dprintf(fd, "%s", contents) >= 0 && !close(fd));
}

int wait_for(pid_t child)
{
	int status;

	CHECK(child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, __WALL)) == child);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int status_in_child(void (*function)(void))
{
	pid_t child = fork();

	if (child)
		return wait_for(child);
	function();
	fflush(stdout);
	_exit(0);
}

void exec_scenario(const char *name)
{
	execl(program_path, program_path, "run", name, NULL);
	fail(__FILE__, __LINE__, "exec");
}

static void nothing(void)
{
}

int main(int argc, char **argv)
{
	CHECK(argc == 3);
	program_path = argv[0];
	for (const struct scenario *each = __start_scenarios; each < __stop_scenarios; each++) {
		if (strcmp(each->name, argv[2]))
			continue;
		(argv[1][0] == 'r' ? each->run : nothing)();
		return 0;
	}
	fail(__FILE__, __LINE__, "no such scenario");
}
