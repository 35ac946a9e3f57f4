/*
 * limited threads N: has N small threads alive at once, and prints its memory limits.
 * limited memory N: runs a few threads, takes N MiB, and prints whether it got them.
 * limited long|full|mdwe PROGRAM: runs it with the longest variable, with as much as fits a small
 * stack, or with no new code allowed.
 */
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
	SET_MDWE = 65,
	LONGEST_STRING = 128 << 10,
};

static pthread_barrier_t all_alive;

static void *await_others(void *nothing)
{
	pthread_barrier_wait(&all_alive);
	return nothing;
}

static void run_threads(unsigned count)
{
	pthread_t *threads = calloc(count, sizeof(*threads));
	pthread_attr_t small;

	if (!threads || pthread_attr_init(&small) || pthread_attr_setstacksize(&small, 64 << 10) ||
	    pthread_barrier_init(&all_alive, NULL, count))
		errx(1, "cannot prepare");
	for (unsigned i = 0; i < count; i++)
		if (pthread_create(&threads[i], &small, await_others, NULL))
			errx(1, "cannot start thread %u", i);
	for (unsigned i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	free(threads);
}

static void print_limit(int resource)
{
	struct rlimit limit = { 0 };

	getrlimit(resource, &limit);
	printf("%lu %lu\n", limit.rlim_cur, limit.rlim_max);
	limit.rlim_max++;
	printf("raising: %d\n", setrlimit((unsigned)resource, &limit));
}

static void take_memory(size_t size)
{
	void *volatile memory = malloc(size);

	puts(memory ? "granted" : "refused");
	free(memory);
}

_Noreturn static void run(const char *how, char **argv)
{
	static char variable[LONGEST_STRING] = "LONG=";
	struct rlimit small_stack = { 4 * LONGEST_STRING, 4 * LONGEST_STRING };

	if (strcmp(how, "mdwe"))
		memset(variable + strlen(variable), 'x', sizeof(variable) - sizeof("LONG="));
	else if (prctl(SET_MDWE, 1, 0, 0, 0))
		err(77, "this kernel lacks PR_SET_MDWE");
	if (!strcmp(how, "full") && setrlimit(RLIMIT_STACK, &small_stack))
		err(1, "cannot limit the stack");
	while (execve(argv[0], argv, (char *[]){ variable, NULL }) && errno == E2BIG)
		variable[strlen(variable) - 1] = '\0';
	err(1, "cannot run %s", argv[0]);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "two arguments are needed");

	unsigned long number = strtoul(argv[2], NULL, 10);

	if (!strcmp(argv[1], "threads")) {
		run_threads((unsigned)number);
		print_limit(RLIMIT_AS);
		print_limit(RLIMIT_DATA);
	} else if (!strcmp(argv[1], "memory")) {
		run_threads(8);
		take_memory(number << 20);
	} else {
		run(argv[1], argv + 2);
	}
	return 0;
}
