/*
 * Usage: causes TURNS. Each function gives rise to one kind of event, under a caller of its own.
 * With 0 turns it reads the clock instead.
 */
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

enum {
	LINE = 64,
	SWEPT_LINES = 1024, /* twice what the first level holds */
	COPIED_BYTES = 256,
	DIVISIONS = 64,
};

static _Alignas(LINE) char lines[SWEPT_LINES * LINE];
static uint64_t generator;

static void miss_lines(void)
{
	register const char *at = lines;

	for (; at < lines + sizeof(lines); at += LINE)
		__asm__ volatile("cmpb $0, (%0)" : : "r"(at) : "cc");
}

static void toss_coins(void)
{
	for (register int i = 0; i < 1000; i++) {
		generator = generator * UINT64_C(6364136223846793005) + 1;
		if (generator >> 63)
			__asm__ volatile("nop");
	}
}

static void copy_bytes(void)
{
	for (register int i = 0; i < 100; i++) {
		char *to = lines, *from = lines + COPIED_BYTES;
		size_t count = COPIED_BYTES;

		__asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
	}
}

static void divide(void)
{
	for (register int i = 0; i < 1000; i++)
		__asm__ volatile(".rept %c0; xor %%edx, %%edx; div %1; .endr"
				 :
				 : "i"(DIVISIONS), "r"(UINT64_C(1))
				 : "rax", "rdx", "cc");
}

static void for_lines(void)
{
	miss_lines();
}

static void for_coins(void)
{
	toss_coins();
}

static void for_bytes(void)
{
	copy_bytes();
}

static void for_cycles(void)
{
	divide();
}

int main(int count, char **arguments)
{
	long turns = count > 1 ? strtol(arguments[1], NULL, 10) : 0;
	struct timespec now;

	for (int i = 0; !turns && i < 100000; i++)
		clock_gettime(i % 2 ? CLOCK_MONOTONIC : CLOCK_REALTIME, &now);
	for (long i = 0; i < turns; i++) {
		for_lines();
		for_coins();
		for_bytes();
		for_cycles();
	}
	return 0;
}
