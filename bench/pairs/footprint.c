/* More code than the instruction cache holds. */
#include "pairs.h"

enum {
	STAGE_COUNT = 1024
};

/* About 200 bytes of independent operations, which run as fast as they are fetched. */
static inline __attribute__((always_inline)) uint32_t work(uint32_t item, uint32_t salt)
{
	uint32_t a = item, b = item + 1, c = item + 2, d = item + 3;

#pragma GCC unroll 4
	for (uint32_t step = 1; step <= 4; step++) {
		a = (a ^ salt * step) + 0x1234567;
		b = (b + salt * step) ^ 0x2345678;
		c = (c ^ salt * step) - 0x3456789;
		d = (d - salt * step) ^ 0x456789a;
	}
	return (a + b) ^ (c + d);
}

#define SALT(number) (0x10001U * (number) + 0x1000000)
#define DEFINE(octal)                                      \
	APART static uint32_t stage_##octal(uint32_t item) \
	{                                                  \
		return work(item, SALT(octal));            \
	}
#define LIST(octal) stage_##octal,

/* clang-format off */
#define TIMES_8(f, n) f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7)
#define TIMES_32(f, a, b, c, d) TIMES_8(f, a) TIMES_8(f, b) TIMES_8(f, c) TIMES_8(f, d)
#define TIMES_64(f, n) TIMES_32(f, n##0, n##1, n##2, n##3) TIMES_32(f, n##4, n##5, n##6, n##7)
#define TIMES_256(f, a, b, c, d) TIMES_64(f, a) TIMES_64(f, b) TIMES_64(f, c) TIMES_64(f, d)
#define TIMES_512(f, n) TIMES_256(f, n##0, n##1, n##2, n##3) TIMES_256(f, n##4, n##5, n##6, n##7)
#define EACH_STAGE(f) TIMES_512(f, 00) TIMES_512(f, 01)

EACH_STAGE(DEFINE)

static uint32_t (*const stages[STAGE_COUNT])(uint32_t) = { EACH_STAGE(LIST) };
/* clang-format on */

/* Each item goes through every stage, or each stage takes a batch of items. */
static uint64_t stages_per_item(bool slow)
{
	const uint32_t batch = (uint32_t)opaque(slow ? 1 : 200);
	uint64_t sum = 0;

	for (uint32_t first = 0; first < 16000; first += batch)
		for (size_t stage = 0; stage < STAGE_COUNT; stage++)
			for (uint32_t item = first; item < first + batch; item++)
				sum += stages[stage](item);
	return sum;
}

APART static uint32_t any_stage(uint32_t item, uint32_t number)
{
	return work(item, SALT(number));
}

#define CALL(octal) sum += stage_##octal(item);

/* NOLINTNEXTLINE(readability-function-size): its size is the point */
APART static uint64_t call_each_stage(uint32_t item)
{
	uint64_t sum = 0;

	EACH_STAGE(CALL)
	return sum;
}

/* One function with a parameter, or a copy of it for each value, as a template makes. */
static uint64_t specialised_copies(bool slow)
{
	uint64_t sum = 0;

	for (uint32_t item = 0; item < 16000; item++)
		if (slow)
			sum += call_each_stage(item);
		else
			for (uint32_t number = 0; number < STAGE_COUNT; number++)
				sum += any_stage(item, number);
	return sum;
}

const struct pair footprint_pairs[] = {
	{ "stages-per-item", stages_per_item },
	{ "specialised-copies", specialised_copies },
	{ 0 },
};
