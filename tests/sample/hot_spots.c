/*
 * Work of known size and shape, to be sampled.
 *
 *   hot_spots split N     heavy() loops 3N times and light() N times, both under outer()
 *   hot_spots threads N   two new threads each do that, and the first one waits
 *   hot_spots faults N    touch() writes to N fresh pages, whose range is printed
 *   hot_spots faults8 N   the same in touch8(), unrolled eight times
 *   hot_spots loop N      N turns of a loop of 2 instructions, 1 of them a branch
 *   hot_spots loop8 N     N turns of a loop of 17 instructions, 8 of them branches
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__x86_64__)
#define COUNT_DOWN "dec %0\n"
#define IF_ZERO "jz"
#define UNLESS_ZERO "jnz"
#elif defined(__aarch64__)
#define COUNT_DOWN "subs %0, %0, 1\n"
#define IF_ZERO "b.eq"
#define UNLESS_ZERO "b.ne"
#else
#define COUNT_DOWN "addic. %0, %0, -1\n"
#define IF_ZERO "beq"
#define UNLESS_ZERO "bne"
#endif

#define SPIN(turns, body) \
	__asm__ volatile("1:" COUNT_DOWN body UNLESS_ZERO " 1b\n2:" : "+r"(turns) : : "cc")

static void heavy(long turns)
{
	SPIN(turns, "");
}

static void light(long turns)
{
	SPIN(turns, "");
}

static void *outer(void *turns)
{
	for (int i = 0; i < 10; i++) {
		heavy(*(long *)turns / 10 * 3);
		light(*(long *)turns / 10);
	}
	return NULL;
}

static void loop(long turns)
{
	SPIN(turns, "");
}

static void loop8(long turns)
{
	SPIN(turns, ".rept 7\nnop\n" IF_ZERO " 2f\n.endr\nnop\n");
}

static void touch(char *at, long pages, long size)
{
	for (long i = 0; i < pages; i++)
		at[i * size] = 1;
}

static void touch8(char *at, long pages, long size)
{
	for (long i = 0; i + 8 <= pages; i += 8, at += 8 * size)
		at[0] = at[size] = at[2 * size] = at[3 * size] = at[4 * size] = at[5 * size] =
			at[6 * size] = at[7 * size] = 1;
}

static int fault(long pages, void (*toucher)(char *, long, long))
{
	long size = sysconf(_SC_PAGESIZE);
	char *at = mmap(NULL, pages * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			0);

	if (at == MAP_FAILED)
		return 1;
	madvise(at, pages * size, MADV_NOHUGEPAGE); /* fails where there are no huge pages */
	toucher(at, pages, size);
	printf("%p %p\n", (void *)at, (void *)(at + pages * size));
	return 0;
}

static int split_in_threads(long turns)
{
	pthread_t first, second;

	return pthread_create(&first, NULL, outer, &turns) ||
	       pthread_create(&second, NULL, outer, &turns) || pthread_join(first, NULL) ||
	       pthread_join(second, NULL);
}

int main(int argc, char **argv)
{
	long size = argc == 3 ? strtol(argv[2], NULL, 10) : 0;

	if (size < 10)
		return 2;
	if (!strcmp(argv[1], "threads"))
		return split_in_threads(size);
	if (!strcmp(argv[1], "faults"))
		return fault(size, touch);
	if (!strcmp(argv[1], "faults8"))
		return fault(size, touch8);
	if (!strcmp(argv[1], "split"))
		outer(&size);
	else if (!strcmp(argv[1], "loop"))
		loop(size);
	else if (!strcmp(argv[1], "loop8"))
		loop8(size);
	else
		return 2;
	return 0;
}
