/* As many lines, on many more pages. An odd number of lines apart, they use all the sets. */
#include "list.h"

static size_t pitch_of(bool sparse)
{
	return sparse ? PAGE + LINE : LINE;
}

static uint64_t node_per_page(bool slow)
{
	const size_t count = 384, pitch = pitch_of(slow);

	return list_sum(list_make(allocate(count * pitch), count, pitch, true), 60000000);
}

static uint64_t counter_per_page(bool slow)
{
	const size_t count = 4096, pitch = pitch_of(slow) / sizeof(uint32_t);
	uint32_t *counters = allocate(count * pitch * sizeof(*counters));
	uint64_t sum = 0;

	for (uint64_t i = 0; i < 50000000; i++)
		sum += counters[scramble(i) % count * pitch]++;
	return sum;
}

static uint64_t header_per_page(bool slow)
{
	const size_t count = 4096, pitch = pitch_of(slow) / sizeof(uint32_t);
	uint32_t *headers = allocate(count * pitch * sizeof(*headers));
	uint64_t sum = 0;

	for (size_t i = 0; i < count; i++)
		headers[i * pitch] = scramble(i);
	for (int round = 0; round < 20000; round++) {
		escape(headers);
		for (size_t i = 0; i < count; i++)
			sum += headers[i * pitch];
	}
	return sum;
}

static uint64_t chase_across_pages(bool slow)
{
	const size_t count = 6000, pitch = pitch_of(slow);

	return list_sum(list_make(allocate(count * pitch), count, pitch, true), 13000000);
}

const struct pair tlb_pairs[] = {
	{ "node-per-page", node_per_page },
	{ "counter-per-page", counter_per_page },
	{ "header-per-page", header_per_page },
	{ "chase-across-pages", chase_across_pages },
	{ 0 },
};
