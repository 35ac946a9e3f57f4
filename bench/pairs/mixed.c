/* Several causes at once, which often pull opposite ways. */
#include <string.h>

#include "pairs.h"

static uint32_t gcd_by_division(uint32_t a, uint32_t b)
{
	while (b) {
		uint32_t rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

/* For odd numbers. */
static uint32_t gcd_by_shifts(uint32_t a, uint32_t b)
{
	while (a != b) {
		uint32_t gap = a > b ? a - b : b - a;

		b = a < b ? a : b;
		a = gap >> __builtin_ctz(gap);
	}
	return a;
}

static uint64_t euclid_gcd(bool slow)
{
	uint64_t sum = 0;

	for (uint64_t i = 0; i < 2000000; i++)
		sum += (slow ? gcd_by_division : gcd_by_shifts)(scramble(i) | 1, scramble(~i) | 1);
	return sum;
}

/* A memo too large for the caches costs more than working the value out again. */
static uint64_t oversized_memo(bool slow)
{
	const uint32_t count = 8 * MIB;
	uint32_t *memo = slow ? allocate(count * sizeof(*memo)) : NULL, key = 0;

	for (uint32_t i = 0; slow && i < count; i++)
		memo[i] = scramble(scramble(scramble(i)));
	for (uint32_t i = 0; i < 4000000; i++)
		key = ((slow ? memo[key] : scramble(scramble(scramble(key)))) + i) % count;
	return key;
}

/* Counts the odd numbers with no odd factor less than 4096 but themselves. */
static uint64_t unsegmented_sieve(bool slow)
{
	const size_t count = 32 * MIB, segment = slow ? count : 32 * KIB;
	uint8_t *composite = allocate(segment);
	size_t primes[KIB], next[KIB], known = 0;
	uint64_t found = 0;

	for (size_t odd = 3; odd < 4096; odd += 2) {
		size_t i = 0;

		while (i < known && odd % primes[i])
			i++;
		if (i == known) {
			primes[known] = odd;
			next[known++] = odd * odd / 2;
		}
	}
	for (size_t first = 0; first < count; first += segment) {
		memset(composite, 0, segment);
		for (size_t i = 0; i < known; i++) {
			size_t at = next[i], step = primes[i];

			for (; at < segment; at += step)
				composite[at] = 1;
			next[i] = at - segment;
		}
		for (size_t i = 0; i < segment; i++)
			found += !composite[i];
	}
	return found;
}

/* Skipping the zeros saves a multiplication and costs a misprediction. */
static uint64_t skip_zeros(bool slow)
{
	const size_t count = 128 * KIB;
	const uint8_t *weights = random_bytes(count, 3);
	const double *values = random_doubles(count, 100);
	double sum = 0;

	for (int round = 0; round < 500; round++)
		for (size_t i = 0; i < count; i++)
			if (!slow || weights[i])
				sum += weights[i] * values[i];
	return (uint64_t)sum;
}

/* A set with a byte to a member takes fewer instructions than one with a bit, and more misses. */
static uint64_t byte_per_flag(bool slow)
{
	const uint32_t count = 16 * MIB;
	uint8_t *set = allocate(slow ? count : count / 8);
	uint64_t hits = 0;

	for (uint32_t member = 0; member < count; member += 7)
		set[slow ? member : member / 8] |= (uint8_t)(slow ? 1 : 1 << member % 8);
	for (uint64_t i = 0; i < 25000000; i++) {
		uint32_t member = scramble(i) % count;

		hits += slow ? set[member] : set[member / 8] >> member % 8 & 1;
	}
	return hits;
}

/* A wide load of bytes that were just stored one by one waits until they reach the cache. */
static uint64_t packed_through_memory(bool slow)
{
	uint32_t word = 0;

	for (uint32_t i = 0; i < 30000000; i++) {
		uint8_t low = (uint8_t)(word + i), high = (uint8_t)(word >> 3);

		if (slow) {
			volatile union {
				uint8_t bytes[2];
				uint16_t both;
			} packed;

			packed.bytes[0] = low;
			packed.bytes[1] = high;
			word = packed.both;
		} else {
			word = low | (uint32_t)high << 8;
		}
		word *= 40503;
	}
	return word;
}

const struct pair mixed_pairs[] = {
	{ "euclid-gcd", euclid_gcd },
	{ "oversized-memo", oversized_memo },
	{ "unsegmented-sieve", unsegmented_sieve },
	{ "skip-zeros", skip_zeros },
	{ "byte-per-flag", byte_per_flag },
	{ "packed-through-memory", packed_through_memory },
	{ 0 },
};
