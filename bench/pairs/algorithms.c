/* A worse algorithm. */
#include "pairs.h"

static void insertion_sort(uint32_t *words, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		uint32_t word = words[i];
		size_t at = i;

		for (; at && words[at - 1] > word; at--)
			words[at] = words[at - 1];
		words[at] = word;
	}
}

/* A byte at a time; after four passes the words are back in their own array. */
static void radix_sort(uint32_t *words, size_t count)
{
	static uint32_t scratch[4 * KIB];
	uint32_t *from = words, *to = scratch;

	for (unsigned shift = 0; shift < 32; shift += 8) {
		uint32_t starts[257] = { 0 }, *filled = to;

		for (size_t i = 0; i < count; i++)
			starts[(from[i] >> shift & 255) + 1]++;
		for (size_t digit = 1; digit < 256; digit++)
			starts[digit] += starts[digit - 1];
		for (size_t i = 0; i < count; i++)
			to[starts[from[i] >> shift & 255]++] = from[i];
		to = from;
		from = filled;
	}
}

static uint64_t sort_batches(void (*sort)(uint32_t *, size_t), size_t batches)
{
	uint32_t words[4 * KIB];
	const size_t count = sizeof(words) / sizeof(*words);
	uint64_t sum = 0;

	for (size_t batch = 0; batch < batches; batch++) {
		for (size_t i = 0; i < count; i++)
			words[i] = scramble(batch * count + i);
		sort(words, count);
		sum += checksum(words, count);
	}
	return sum;
}

static uint64_t quadratic_sort(bool slow)
{
	return sort_batches(slow ? insertion_sort : sort_words, 150);
}

static uint64_t comparison_sort(bool slow)
{
	return sort_batches(slow ? sort_words : radix_sort, 1000);
}

static uint64_t linear_search(bool slow)
{
	const size_t count = opaque(256);
	uint32_t *keys = random_words(count, UINT32_MAX);
	uint64_t sum = 0;

	sort_words(keys, count);
	for (uint64_t i = 0; i < 4000000; i++) {
		uint32_t key = scramble(i);
		size_t at = 0;

		if (slow)
			while (at + 1 < count && keys[at + 1] <= key)
				at++;
		else
			for (size_t half = count / 2; half; half /= 2)
				at += keys[at + half] <= key ? half : 0;
		sum += at;
	}
	return sum;
}

static uint64_t recomputed_window(bool slow)
{
	const size_t count = 4 * KIB, width = opaque(8);
	const uint32_t *samples = random_words(count, 1000);
	uint64_t peaks = 0;

	for (uint32_t round = 0; round < 15000; round++) {
		uint32_t sum = 0;

		for (size_t i = 0; i < width; i++)
			sum += samples[i];
		for (size_t end = width; end < count; end++) {
			if (slow) {
				sum = 0;
				for (size_t i = 0; i < width; i++)
					sum += samples[end - i];
			} else {
				sum += samples[end] - samples[end - width];
			}
			peaks += sum > round;
		}
	}
	return peaks;
}

const struct pair algorithm_pairs[] = {
	{ "quadratic-sort", quadratic_sort },
	{ "comparison-sort", comparison_sort },
	{ "linear-search", linear_search },
	{ "recomputed-window", recomputed_window },
	{ 0 },
};
