/* The same operations, each waiting for the last or free to overlap. */
#include <string.h>

#include "pairs.h"

enum {
	COUNT = 2048,
	LANES = 4,
};

APART static double sum_in_one(const double *values, size_t count)
{
	double sum = 0;

	for (size_t i = 0; i < count; i += 4)
		sum = sum + values[i] + values[i + 1] + values[i + 2] + values[i + 3];
	return sum;
}

APART static double sum_in_four(const double *values, size_t count)
{
	double a = 0, b = 0, c = 0, d = 0;

	for (size_t i = 0; i < count; i += 4) {
		a += values[i];
		b += values[i + 1];
		c += values[i + 2];
		d += values[i + 3];
	}
	return (a + b) + (c + d);
}

static uint64_t one_accumulator(bool slow)
{
	const double *values = random_doubles(COUNT, 100);
	double sum = 0;

	for (int round = 0; round < 130000; round++)
		sum += (slow ? sum_in_one : sum_in_four)(values, COUNT);
	return (uint64_t)sum;
}

static inline double horner(const double *c, double x)
{
	double high = ((c[7] * x + c[6]) * x + c[5]) * x + c[4];

	return (((high * x + c[3]) * x + c[2]) * x + c[1]) * x + c[0];
}

static inline double estrin(const double *c, double x)
{
	double x2 = x * x, low = (c[0] + c[1] * x) + (c[2] + c[3] * x) * x2;

	return low + ((c[4] + c[5] * x) + (c[6] + c[7] * x) * x2) * (x2 * x2);
}

static uint64_t horner_polynomial(bool slow)
{
	double terms[] = { 0.3, 0.2, -0.1, 0.05, 0.04, -0.03, 0.02, 0.01 }, x = 0;

	escape(terms);
	for (int i = 0; i < 14000000; i++)
		x = slow ? horner(terms, x) : estrin(terms, x);
	return (uint64_t)(x * 1e9);
}

#define PRIME UINT64_C(0x100000001b3)

APART static uint64_t hash_by_one(uint64_t hash, const uint8_t *text)
{
	for (const uint8_t *at = text; at < text + COUNT; at += 4)
		hash = (((hash * PRIME + at[0]) * PRIME + at[1]) * PRIME + at[2]) * PRIME + at[3];
	return hash;
}

APART static uint64_t hash_by_four(uint64_t hash, const uint8_t *text)
{
	const uint64_t p2 = opaque(PRIME * PRIME), p3 = opaque(p2 * PRIME), p4 = opaque(p2 * p2);

	for (const uint8_t *at = text; at < text + COUNT; at += 4)
		hash = hash * p4 + opaque(at[0] * p3 + at[1] * p2 + at[2] * PRIME + at[3]);
	return hash;
}

static uint64_t serial_hash(bool slow)
{
	const uint8_t *text = random_bytes(COUNT, 256);
	uint64_t hash = 0;

	for (int round = 0; round < 80000; round++)
		hash = (slow ? hash_by_one : hash_by_four)(hash, text);
	return hash;
}

/* `total` may be one of the values, so it is stored and loaded at each step. */
APART static void drain_in_memory(double *total, double *values)
{
	for (size_t i = 0; i < COUNT; i++) {
		*total += values[i];
		values[i] = 1;
	}
}

APART static void drain_in_register(double *total, double *values)
{
	double sum = *total;

	for (size_t i = 0; i < COUNT; i++) {
		sum += values[i];
		values[i] = 1;
	}
	*total = sum;
}

static uint64_t sum_through_memory(bool slow)
{
	double *values = random_doubles(COUNT, 100), total = 0;

	for (int round = 0; round < 30000; round++)
		(slow ? drain_in_memory : drain_in_register)(&total, values);
	return (uint64_t)total;
}

/* Nearly all samples fall in one bin, so with one table each addition waits for the last store. */
static uint64_t histogram_one_table(bool slow)
{
	const uint8_t *samples = random_bytes(COUNT, 65);
	float *tables = allocate(PAGE), *lanes[LANES];
	uint64_t sum = 0;

	for (size_t lane = 0; lane < LANES; lane++)
		lanes[lane] = tables + opaque(slow ? 0 : lane * 16);
	for (int round = 0; round < 30000; round++) {
		memset(tables, 0, LANES * 16 * sizeof(*tables));
		for (size_t i = 0; i < COUNT; i += LANES)
#pragma GCC unroll 4
			for (size_t lane = 0; lane < LANES; lane++)
				lanes[lane][samples[i + lane] / 64]++;
		sum += (uint64_t)(tables[0] + tables[16] + tables[32] + tables[48]);
	}
	return sum;
}

APART static uint64_t stir(uint64_t state)
{
	state = (state ^ state >> 29) * UINT64_C(0x9e3779b97f4a7c15);
	return (state ^ state >> 31) * UINT64_C(0xd1342543de82ef95);
}

/* Four generators, one after another or in step. */
static uint64_t chain_across_calls(bool slow)
{
	const int steps = 18000000;
	uint64_t a = 1, b = 2, c = 3, d = 4, sum = 0;

	if (slow) {
		for (uint64_t seed = 1; seed <= LANES; seed++) {
			a = seed;
			for (int i = 0; i < steps; i += 4)
				a = stir(stir(stir(stir(a))));
			sum += a;
		}
		return sum;
	}
	for (int i = 0; i < steps; i++) {
		a = stir(a);
		b = stir(b);
		c = stir(c);
		d = stir(d);
	}
	return a + b + c + d;
}

/* The branch is nearly always taken the same way. */
static inline double oscillate(double level)
{
	level = level * 1.0001 + 0.25;
	if (level > 1000) {
		KEEP_BRANCH();
		level -= 999;
	}
	return level;
}

static uint64_t chain_across_branches(bool slow)
{
	const int steps = 25000000;
	double a = 1, b = 200, c = 400, d = 600;

	if (slow) {
		double levels[LANES] = { a, b, c, d };

		for (int lane = 0; lane < LANES; lane++)
			for (int i = 0; i < steps; i += 4)
				levels[lane] =
					oscillate(oscillate(oscillate(oscillate(levels[lane]))));
		return (uint64_t)(levels[0] + levels[1] + levels[2] + levels[3]);
	}
	for (int i = 0; i < steps; i++) {
		a = oscillate(a);
		b = oscillate(b);
		c = oscillate(c);
		d = oscillate(d);
	}
	return (uint64_t)(a + b + c + d);
}

/* A table-driven checksum of `count` blocks in step. */
static inline uint32_t check_blocks(const uint32_t *table, const uint8_t *blocks, size_t count)
{
	uint32_t checks[LANES] = { 0 };

	for (size_t i = 0; i < COUNT; i += LANES / count)
#pragma GCC unroll 4
		for (size_t step = 0; step < LANES; step++) {
			size_t lane = step % count;
			uint8_t byte = blocks[lane * COUNT + i + step / count];

			checks[lane] = checks[lane] >> 8 ^ table[(checks[lane] ^ byte) & 255];
		}
	return checks[0] + checks[1] + checks[2] + checks[3];
}

static uint64_t table_checksum(bool slow)
{
	const uint32_t *table = random_words(256, UINT32_MAX);
	const uint8_t *blocks = random_bytes(LANES * COUNT, 256);
	uint32_t sum = 0;

	for (int round = 0; round < 12000; round++) {
		escape(blocks);
		if (slow)
			for (size_t block = 0; block < LANES; block++)
				sum += check_blocks(table, blocks + block * COUNT, 1);
		else
			sum += check_blocks(table, blocks, LANES);
	}
	return sum;
}

const struct pair chain_pairs[] = {
	{ "one-accumulator", one_accumulator },
	{ "horner-polynomial", horner_polynomial },
	{ "serial-hash", serial_hash },
	{ "sum-through-memory", sum_through_memory },
	{ "histogram-one-table", histogram_one_table },
	{ "chain-across-calls", chain_across_calls },
	{ "chain-across-branches", chain_across_branches },
	{ "table-checksum", table_checksum },
	{ 0 },
};
