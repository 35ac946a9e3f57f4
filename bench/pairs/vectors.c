/* One element at a time, in place of a vector of them. */
#include <string.h>

#include "pairs.h"

enum {
	COUNT = 2048
};

typedef uint8_t byte_vector __attribute__((vector_size(16), may_alias));
typedef uint32_t word_vector __attribute__((vector_size(16), may_alias));

/* The arrays may overlap, so the compiler leaves this one scalar. */
APART static void add_scaled(float *to, const float *from, float factor)
{
	for (size_t i = 0; i < COUNT; i++)
		to[i] += factor * from[i];
}

APART static void add_scaled_apart(float *restrict to, const float *restrict from, float factor)
{
	for (size_t i = 0; i < COUNT; i++)
		to[i] += factor * from[i];
}

static uint64_t may_overlap(bool slow)
{
	float *to = allocate(COUNT * sizeof(*to)), *from = allocate(COUNT * sizeof(*from));

	for (size_t i = 0; i < COUNT; i++)
		from[i] = (float)(i % 7);
	for (int round = 0; round < 200000; round++)
		(slow ? add_scaled : add_scaled_apart)(to, from, 2);
	return (uint64_t)to[COUNT - 1];
}

APART static void raise_bytes(uint8_t *text, size_t count)
{
	for (size_t i = 0; i < count; i++)
		text[i] ^= (uint8_t)((text[i] > 96) << 5);
}

APART static void raise_vectors(uint8_t *text, size_t count)
{
	for (byte_vector *at = (void *)text; count; at++, count -= sizeof(*at))
		*at ^= (byte_vector)(*at > 96) & 32;
}

static uint64_t bytewise_case(bool slow)
{
	const uint8_t *original = random_bytes(COUNT, 123);
	uint8_t *text = allocate(COUNT);
	uint64_t sum = 0;

	for (int round = 0; round < 250000; round++) {
		(slow ? raise_bytes : raise_vectors)(memcpy(text, original, COUNT), COUNT);
		sum += text[round % COUNT];
	}
	return sum;
}

APART static const void *find_byte(const void *text, int wanted, size_t count)
{
	for (const uint8_t *at = text; count--; at++)
		if (*at == wanted)
			return at;
	return NULL;
}

static uint64_t bytewise_search(bool slow)
{
	const uint8_t *text = random_bytes(COUNT, 128);
	uint64_t found = 0;

	for (int round = 0; round < 7000000; round++) {
		int wanted = round % 128;
		const uint8_t *at =
			slow ? find_byte(text, wanted, COUNT) : memchr(text, wanted, COUNT);

		found += at ? at - text : 0;
	}
	return found;
}

APART static uint32_t sum_words(const uint32_t *words, size_t count)
{
	uint32_t sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += words[i];
	return sum;
}

APART static uint32_t sum_vectors(const uint32_t *words, size_t count)
{
	word_vector sums = { 0 };

	for (size_t i = 0; i < count; i += 4)
		sums += *(const word_vector *)&words[i];
	return sums[0] + sums[1] + sums[2] + sums[3];
}

/* Over an array too large for the inner caches, where vectors gain less. */
static uint64_t scalar_sum(bool slow)
{
	const size_t count = MIB;
	const uint32_t *words = random_words(count, 1000);
	uint64_t sum = 0;

	for (int round = 0; round < 500; round++)
		sum += (slow ? sum_words : sum_vectors)(words, count);
	return sum;
}

const struct pair vector_pairs[] = {
	{ "may-overlap", may_overlap },
	{ "bytewise-case", bytewise_case },
	{ "bytewise-search", bytewise_search },
	{ "scalar-sum", scalar_sum },
	{ 0 },
};
