#include "model/fresh_pages.h"

#include "model/hash.h"

enum {
	PAGE = 4096,
	PAGES_PER_RUN = 64,
	RUN_BYTES = PAGE * PAGES_PER_RUN,
	NEIGHBOURS = 256, /* runs whose slots lie together */
	CHOICES = 8,
};

/* NULL if it has no slot, and is not to be given one or cannot be. */
static struct page_run *find_run(struct fresh_pages *pages, uint64_t number, bool adds)
{
	for (uint64_t choice = 0; choice < CHOICES; choice++) {
		uint64_t start = scramble(number / NEIGHBOURS * CHOICES + choice) >> 32;
		struct page_run *run = &pages->runs[(start + number) % PAGE_RUN_COUNT];
		uint64_t owner = run->number;

		if (!owner && !adds)
			break;
		if ((!owner && atomic_compare_exchange_strong(&run->number, &owner, number)) ||
		    owner == number)
			return run;
	}
	return NULL;
}

static uint64_t bit_of(uint64_t address)
{
	return UINT64_C(1) << address / PAGE % PAGES_PER_RUN;
}

/* Runs are numbered from 1, so that a free slot has none. */
static uint64_t run_of(uint64_t address)
{
	return address / RUN_BYTES + 1;
}

bool fresh_pages_touch(struct fresh_pages *pages, uint64_t address)
{
	struct page_run *run = find_run(pages, run_of(address), true);
	uint64_t bit = bit_of(address);

	return run && !(run->touched & bit) && !(atomic_fetch_or(&run->touched, bit) & bit);
}

static uint64_t pages_below(const struct page_run *run, uint64_t address)
{
	if (run_of(address) == run->number)
		return bit_of(address) - 1;
	return run_of(address) > run->number ? UINT64_MAX : 0;
}

/* A range of more runs than there are slots is quicker done slot by slot. */
void fresh_pages_forget(struct fresh_pages *pages, uint64_t start, uint64_t end)
{
	uint64_t count = MIN(run_of(end) - run_of(start) + 1, PAGE_RUN_COUNT);

	for (uint64_t i = 0; i < count; i++) {
		struct page_run *run = count < PAGE_RUN_COUNT
					       ? find_run(pages, run_of(start) + i, false)
					       : &pages->runs[i];

		if (run && run->touched)
			run->touched &= pages_below(run, start) | ~pages_below(run, end);
	}
}

/* Of a vast file, only the start: the rest would crowd out the pages that matter. */
void fresh_pages_fill(struct fresh_pages *pages, uint64_t start, uint64_t end)
{
	for (uint64_t i = 0; i <= MIN(run_of(end) - run_of(start), PAGE_RUN_COUNT / 8); i++) {
		struct page_run *run = find_run(pages, run_of(start) + i, true);

		if (run)
			run->touched |= pages_below(run, end) & ~pages_below(run, start);
	}
}
