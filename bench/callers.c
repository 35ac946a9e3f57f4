/*
 * callers SECONDS: a program to profile. 512 functions call each other along some tens of thousands
 * of distinct stacks, a few of them hot, for that much CPU time.
 */
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

enum {
	FUNCTION_COUNT = 512,
	CALLEES = 3, /* of each function */
};

/* NOLINTNEXTLINE(clang-diagnostic-unknown-attributes): gcc's */
#define FRAMED __attribute__((noipa, optimize("O0", "no-omit-frame-pointer")))

typedef void function(unsigned depth);

static function *const functions[FUNCTION_COUNT];
static uint64_t state = 1;

static unsigned random_bits(void)
{
	state = state * UINT64_C(6364136223846793005) + 1;
	return (unsigned)(state >> 40);
}

/* The lesser of two draws, so that each function has a favourite. */
static function *callee_of(unsigned caller)
{
	unsigned a = random_bits() % CALLEES, b = random_bits() % CALLEES;

	return functions[(caller * 5 + 1 + 97 * (a < b ? a : b)) % FUNCTION_COUNT];
}

#define DEFINE(octal)                                                \
	FRAMED static void function_##octal(unsigned depth)          \
	{                                                            \
		for (unsigned i = 0; i < 40 + (octal) % 7 * 30; i++) \
			state += i;                                  \
		if (depth)                                           \
			callee_of(octal)(depth - 1);                 \
	}
#define LIST(octal) function_##octal,
#define EACH_8(apply, n)                                                                    \
	apply(n##0) apply(n##1) apply(n##2) apply(n##3) apply(n##4) apply(n##5) apply(n##6) \
		apply(n##7)

/* clang-format off */
#define EACH_64(apply, n) EACH_8(apply, n##0) EACH_8(apply, n##1) EACH_8(apply, n##2) EACH_8(apply, n##3) \
		       EACH_8(apply, n##4) EACH_8(apply, n##5) EACH_8(apply, n##6) EACH_8(apply, n##7)
#define EACH(apply) EACH_64(apply, 00) EACH_64(apply, 01) EACH_64(apply, 02) EACH_64(apply, 03) \
		 EACH_64(apply, 04) EACH_64(apply, 05) EACH_64(apply, 06) EACH_64(apply, 07)

EACH(DEFINE)

static function *const functions[FUNCTION_COUNT] = { EACH(LIST) };
/* clang-format on */

FRAMED int main(int argc, char **argv)
{
	double seconds = argc > 1 ? strtod(argv[1], NULL) : 1;

	while ((double)clock() < seconds * CLOCKS_PER_SEC)
		for (int i = 0; i < 1000; i++)
			functions[0](12);
	return 0;
}
