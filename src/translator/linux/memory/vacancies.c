#include "translator/linux/memory/vacancies.h"

enum {
	LONG_SEARCH = 16,
	GAP_LIMIT = 1 << 13, /* it bounds a search; past it, addresses are not used again */
};

static struct {
	struct span areas[AREA_COUNT];
	uint64_t small_from; /* every gap from this address up is smaller than `small` */
	uint64_t small;
	size_t count;
	struct span gaps[GAP_LIMIT]; /* in descending order, and none touches another */
} vacant;

void vacancies_start(const struct span areas[AREA_COUNT])
{
	for (vacant.count = 0; vacant.count < AREA_COUNT; vacant.count++)
		vacant.gaps[vacant.count] = vacant.areas[vacant.count] = areas[vacant.count];
}

/* How many gaps lie wholly at `address` or above. */
static size_t count_from(uint64_t address)
{
	size_t low = 0, high = vacant.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (vacant.gaps[middle].start >= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

uint64_t vacancies_find(uint64_t size, uint64_t alignment)
{
	size_t first = vacant.small && size >= vacant.small ? count_from(vacant.small_from) : 0;

	for (size_t i = first; i < vacant.count; i++) {
		struct span gap = vacant.gaps[i];
		uint64_t start = (gap.end - size) & -alignment;

		if (size > gap.end || start < gap.start)
			continue;
		if (i - first >= LONG_SEARCH && alignment == PAGE_BYTES) {
			vacant.small_from = gap.end;
			vacant.small = size;
		}
		return start;
	}
	return 0;
}

/* Puts `count` gaps in the place of those from `first` up to `end`. */
static void replace(size_t first, size_t end, const struct span *gaps, size_t count)
{
	count = MIN(count, GAP_LIMIT - (vacant.count - (end - first)));
	if (first + count != end)
		memmove(vacant.gaps + first + count, vacant.gaps + end,
			(vacant.count - end) * sizeof(*gaps));
	memcpy(vacant.gaps + first, gaps, count * sizeof(*gaps));
	vacant.count += first + count - end;
}

void vacancies_take(uint64_t start, uint64_t size)
{
	uint64_t end = page_up(start + size);
	size_t first = count_from(end), last = first, count = 0;
	struct span rest[2];

	while (last < vacant.count && vacant.gaps[last].end > start)
		last++;
	if (first == last || start >= end)
		return;
	if (vacant.gaps[first].end > end)
		rest[count++] = (struct span){ end, vacant.gaps[first].end };
	if (vacant.gaps[last - 1].start < start)
		rest[count++] = (struct span){ vacant.gaps[last - 1].start, start };
	replace(first, last, rest, count);
}

static void add_gap(struct span gap)
{
	size_t first = count_from(gap.end + 1), last = first;

	for (; last < vacant.count && vacant.gaps[last].end >= gap.start; last++) {
		gap.start = MIN(gap.start, vacant.gaps[last].start);
		gap.end = MAX(gap.end, vacant.gaps[last].end);
	}
	if (gap.end - gap.start >= vacant.small)
		vacant.small_from = MAX(vacant.small_from, gap.end);
	replace(first, last, &gap, 1);
}

void vacancies_give_back(uint64_t start, uint64_t size)
{
	for (const struct span *area = vacant.areas; area < vacant.areas + AREA_COUNT; area++) {
		struct span gap = { MAX(start, area->start),
				    MIN(page_up(start + size), area->end) };

		if (gap.start < gap.end)
			add_gap(gap);
	}
}
