/*
 * work STEP...: does work of known size.
 *   writes N     N writes to the variable at WATCHED
 *   calls N      N getppid system calls
 *   pages N      touches N new pages
 *   name TEXT    renames the thread
 *   sleep MS | spin MS
 *   say          prints a line;  await: waits for a byte on standard input
 *   exit N
 *   thread N | child N   does the next N words in a thread or a child process, and waits for it
 *   beside N             the same in a thread, without waiting
 */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define WATCHED ((void *)0x20000000)

enum {
	BROKEN = 99
};

struct steps {
	char **words;
	long count;
};

static void *perform(void *argument);

static void *map(void *address, size_t size)
{
	void *memory = mmap(address, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED : 0), -1, 0);

	if (memory == MAP_FAILED)
		exit(BROKEN);
	madvise(memory, size, MADV_NOHUGEPAGE);
	return memory;
}

static void write_watched(long count)
{
	volatile uint64_t *watched = map(WATCHED, sizeof(*watched));

	while (count--)
		*watched = (uint64_t)count;
}

static void touch_pages(long count)
{
	volatile char *pages = map(NULL, (size_t)(count + 1) * getpagesize());

	while (count--)
		pages[count * getpagesize()] = 1;
}

static long cpu_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void spin(long ms)
{
	for (long end = cpu_ms() + ms; cpu_ms() < end;)
		for (volatile int i = 0; i < 100000; i++)
			continue;
}

static void delegate(const char *how, char **words, long count)
{
	struct steps *steps = map(NULL, sizeof(*steps));
	pthread_t thread;

	*steps = (struct steps){ words, count };
	if (!strcmp(how, "child")) {
		if (!fork())
			_exit(perform(steps) != NULL);
		wait(NULL);
	} else if (pthread_create(&thread, NULL, perform, steps) ||
		   (!strcmp(how, "thread") && pthread_join(thread, NULL))) {
		exit(BROKEN);
	}
}

/* Returns how many words it took. */
static long step(char **words)
{
	char byte;

	if (!strcmp(words[0], "say"))
		return write(STDOUT_FILENO, "\n", 1) == 1 ? 1 : BROKEN;
	if (!strcmp(words[0], "await"))
		return read(STDIN_FILENO, &byte, 1) >= 0 ? 1 : BROKEN;

	long number = strtol(words[1], NULL, 10);

	if (!strcmp(words[0], "writes")) {
		write_watched(number);
	} else if (!strcmp(words[0], "calls")) {
		while (number--)
			syscall(SYS_getppid);
	} else if (!strcmp(words[0], "pages")) {
		touch_pages(number);
	} else if (!strcmp(words[0], "name")) {
		prctl(PR_SET_NAME, words[1]);
	} else if (!strcmp(words[0], "sleep")) {
		usleep((useconds_t)number * 1000);
	} else if (!strcmp(words[0], "spin")) {
		spin(number);
	} else if (!strcmp(words[0], "exit")) {
		exit((int)number);
	} else {
		delegate(words[0], words + 2, number);
		return 2 + number;
	}
	return 2;
}

static void *perform(void *argument)
{
	const struct steps *steps = argument;

	for (long done = 0; done < steps->count;)
		done += step(steps->words + done);
	return NULL;
}

int main(int argc, char **argv)
{
	perform(&(struct steps){ argv + 1, argc - 1 });
	return 0;
}
