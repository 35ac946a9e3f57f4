#include "model/fresh_pages.h"

#include "model/hash.h"

enum {
	PAGE = 4096,
	PAGES_PER_RUN = 64,
	RUN_BYTES = PAGE * PAGES_PER_RUN,
	NEIGHBOURS = 256, /* runs whose slots lie together */
	CHOICES = 8,
};

/* The run's own slot, or else a free one, or NULL. */
static struct page_run *find_run(struct fresh_pages *pages, uint64_t number)
{
	struct page_run *vacant = NULL;

	for (uint64_t choice = 0; choice < CHOICES; choice++) {
		uint64_t start = scramble(number / NEIGHBOURS * CHOICES + choice) >> 32;
		struct page_run *run = &pages->runs[(start + number) % PAGE_RUN_COUNT];

		if (run->number == number)
			return run;
		if (!run->written && !vacant)
			vacant = run;
		if (!run->number)
			break;
	}
	return vacant;
}

static uint64_t bit_of(uint64_t address)
{
	return UINT64_C(1) << address / PAGE % PAGES_PER_RUN;
}

/* Runs are numbered from 1, so that a slot which was never used has none. */
static uint64_t run_of(uint64_t address)
{
	return address / RUN_BYTES + 1;
}

bool fresh_pages_write(struct fresh_pages *pages, uint64_t address)
{
	struct page_run *run = find_run(pages, run_of(address));

	if (!run || (run->written & bit_of(address)))
		return false;
	*run = (struct page_run){ run_of(address), run->written | bit_of(address) };
	return true;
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
		struct page_run *run = count < PAGE_RUN_COUNT ? find_run(pages, run_of(start) + i)
							      : &pages->runs[i];

		if (run && run->written)
			run->written &= pages_below(run, start) | ~pages_below(run, end);
	}
}
