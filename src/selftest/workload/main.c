/* tally-workload loop|pages|writes|calls N: work of a known size, for `tally selftest`. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "known.h"

enum {
	REGION_PAGES = 128 /* too few for a huge page */
};

__attribute__((noinline, visibility("default"))) void tally_known_loop(unsigned long turns);

/* The two adds do nothing but keep a branch count from passing for an instruction count. */
void tally_known_loop(unsigned long turns)
{
	unsigned long a = 0, b = 0;

#if defined(__x86_64__)
	__asm__ volatile("1: add %0, %1; add %0, %2; sub $1, %0; jnz 1b"
			 : "+r"(turns), "+r"(a), "+r"(b)
			 :
			 : "cc");
#elif defined(__aarch64__)
	__asm__ volatile("1: add %1, %1, %0; add %2, %2, %0; subs %0, %0, #1; b.ne 1b"
			 : "+r"(turns), "+r"(a), "+r"(b)
			 :
			 : "cc");
#elif defined(__powerpc64__)
	__asm__ volatile("1: add %1, %1, %0; add %2, %2, %0; addic. %0, %0, -1; bne 1b"
			 : "+r"(turns), "+r"(a), "+r"(b)
			 :
			 : "cr0", "xer");
#else
	(void)turns, (void)a, (void)b;
#endif
}

static int touch_pages(unsigned long count)
{
	size_t page = (size_t)getpagesize(), size = REGION_PAGES * page;
	char *region = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (region == MAP_FAILED)
		return -1;
	madvise(region, size, MADV_NOHUGEPAGE); /* fails only on a kernel that has none */
	for (unsigned long i = 0; i < count; i++) {
		if (i % REGION_PAGES == 0 && madvise(region, size, MADV_DONTNEED))
			return -1;
		((volatile char *)region)[i % REGION_PAGES * page] = 1;
	}
	return 0;
}

static int write_watched(unsigned long count)
{
	void *wanted = (void *)WATCHED_ADDRESS; /* NOLINT(performance-no-int-to-ptr) */
	volatile long *watched = mmap(wanted, sizeof(*watched), PROT_READ | PROT_WRITE,
				      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (watched != wanted)
		return -1;
	while (count--)
		*watched = 1;
	return 0;
}

static int work(const char *kind, unsigned long count)
{
	if (!strcmp(kind, "pages"))
		return touch_pages(count);
	if (!strcmp(kind, "writes"))
		return write_watched(count);
	if (!strcmp(kind, "loop"))
		tally_known_loop(count);
	else
		while (count--)
			syscall(SYS_getppid);
	return 0;
}

int main(int argc, char **argv)
{
	unsigned long count = argc == 3 ? strtoul(argv[2], NULL, 10) : 0;

	if (!count) {
		fputs("This program is for 'tally selftest' to run.\n", stderr);
		return 2;
	}
	if (!work(argv[1], count))
		return 0;
	perror(WORKLOAD_PROGRAM);
	return 1;
}
