/* The pairs' memory and inputs. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "pairs.h"

static uint32_t random_below(uint64_t limit)
{
	static uint64_t drawn;

	return (uint32_t)(scramble(drawn++) * limit >> 32);
}

void require(bool worked, const char *what)
{
	if (worked)
		return;
	perror(what);
	exit(1);
}

void *allocate(size_t bytes)
{
	void *memory =
		mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require(memory != MAP_FAILED, "mmap");
	return memory;
}

uint8_t *random_bytes(size_t count, unsigned limit)
{
	uint8_t *bytes = allocate(count);

	for (size_t i = 0; i < count; i++)
		bytes[i] = (uint8_t)random_below(limit);
	return bytes;
}

uint32_t *random_words(size_t count, uint32_t limit)
{
	uint32_t *words = allocate(count * sizeof(*words));

	for (size_t i = 0; i < count; i++)
		words[i] = random_below(limit);
	return words;
}

double *random_doubles(size_t count, uint32_t limit)
{
	double *values = allocate(count * sizeof(*values));

	for (size_t i = 0; i < count; i++)
		values[i] = random_below(limit);
	return values;
}

/* It draws the numbers either way, so that the shuffled side runs no more instructions. */
uint32_t *permutation(size_t count, bool shuffled)
{
	uint32_t *order = allocate(count * sizeof(*order));
	uint32_t mask = (uint32_t)opaque(shuffled ? UINT32_MAX : 0);

	for (uint32_t i = 0; i < count; i++) {
		uint32_t other = i - (random_below(i + 1) & mask);

		order[i] = order[other];
		order[other] = i;
	}
	return order;
}

void sort_bytes(uint8_t *bytes, size_t count)
{
	size_t tallies[256] = { 0 };

	for (size_t i = 0; i < count; i++)
		tallies[bytes[i]]++;
	for (int value = 0; value < 256; value++)
		bytes = (uint8_t *)memset(bytes, value, tallies[value]) + tallies[value];
}

static int compare_words(const void *left, const void *right)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return (a > b) - (a < b);
}

void sort_words(uint32_t *words, size_t count)
{
	qsort(words, count, sizeof(*words), compare_words);
}

uint64_t checksum(const uint32_t *words, size_t count)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += words[i] * (i + 1);
	return sum;
}
