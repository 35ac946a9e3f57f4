/*
 * adjustable STEADY VARYING [MEBIBYTES]: work of a chosen size in each of two functions, and memory
 * to touch. On x86-64 and arm64 each function runs 2 * N + 1 instructions, for N of at least 1.
 */
#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
#define COUNT_DOWN "1: dec %rdi; jnz 1b; ret"
#elif defined __aarch64__
#define COUNT_DOWN "1: subs x0, x0, 1; b.ne 1b; ret"
#endif

#ifdef COUNT_DOWN
#define WORK(name)                                                                           \
	__asm__(".text\n.type " #name ", %function\n" #name ": " COUNT_DOWN "\n.size " #name \
		", . - " #name);                                                             \
	void name(unsigned long rounds)
#else
#define WORK(name)                                                    \
	static __attribute__((noipa)) void name(unsigned long rounds) \
	{                                                             \
		while (rounds--)                                      \
			__asm__ volatile("");                         \
	}
#endif

WORK(steady_work);
WORK(varying_work);

void *volatile touched;

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	steady_work(strtoul(argv[1], NULL, 10));
	varying_work(strtoul(argv[2], NULL, 10));
	if (argc > 3) {
		size_t size = strtoul(argv[3], NULL, 10) << 20;

		touched = malloc(size);
		if (!touched)
			return 1;
		memset(touched, 1, size);
	}
	return 0;
}
