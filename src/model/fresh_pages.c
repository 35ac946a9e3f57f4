#include "model/fresh_pages.h"

#include "model/hash.h"

enum {
	PAGE = 4096,
	PAGES_PER_RUN = 64,
	RUN_BYTES = PAGE * PAGES_PER_RUN,
	NEIGHBOURS = 256, /* runs whose slots lie together */
	CHOICES = 8,
};

#define MOST_FILLED ((uint64_t)PAGE_RUN_COUNT / 8 * RUN_BYTES)

static struct page_run *choice_for(struct fresh_pages *pages, uint64_t number, uint64_t choice)
{
	uint64_t start = scramble(number / NEIGHBOURS * CHOICES + choice) >> 32;

	return &pages->runs[(start + number) % PAGE_RUN_COUNT];
}

/* For when all its choices are taken. */
static struct page_run *take_over_idle_run(struct fresh_pages *pages, uint64_t number)
{
	for (uint64_t choice = 0; choice < CHOICES; choice++) {
		struct page_run *run = choice_for(pages, number, choice);
		uint64_t owner = run->number;

		if ((!run->touched &&
		     atomic_compare_exchange_strong(&run->number, &owner, number)) ||
		    owner == number)
			return run;
	}
	return NULL;
}

/* NULL if it has no slot, and is not to be given one or cannot be. */
static struct page_run *find_run(struct fresh_pages *pages, uint64_t number, bool adds)
{
	for (uint64_t choice = 0; choice < CHOICES; choice++) {
		struct page_run *run = choice_for(pages, number, choice);
		uint64_t owner = run->number;

		if (!owner && !adds)
			break;
		if ((!owner && atomic_compare_exchange_strong(&run->number, &owner, number)) ||
		    owner == number)
			return run;
	}
	return adds ? take_over_idle_run(pages, number) : NULL;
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

/* Returns those that were fresh. */
static uint64_t touch_in_run(struct fresh_pages *pages, uint64_t number, uint64_t bits)
{
	struct page_run *run = bits ? find_run(pages, number, true) : NULL;

	return run && (bits & ~run->touched) ? bits & ~atomic_fetch_or(&run->touched, bits) : 0;
}

bool fresh_pages_touch(struct fresh_pages *pages, uint64_t address)
{
	return touch_in_run(pages, run_of(address), bit_of(address));
}

static uint64_t pages_below(uint64_t number, uint64_t address)
{
	if (run_of(address) == number)
		return bit_of(address) - 1;
	return run_of(address) > number ? UINT64_MAX : 0;
}

static uint64_t pages_between(uint64_t number, uint64_t start, uint64_t end)
{
	return pages_below(number, end) & ~pages_below(number, start);
}

/* `address` is where the first page of a run has gone. */
static void touch_from(struct fresh_pages *pages, uint64_t address, uint64_t bits)
{
	unsigned shift = address / PAGE % PAGES_PER_RUN;

	touch_in_run(pages, run_of(address), bits << shift);
	touch_in_run(pages, run_of(address + RUN_BYTES), bits >> 1 >> (PAGES_PER_RUN - 1 - shift));
}

/*
 * What was touched turns up `distance` further on, unless that is 0. A range of more runs than
 * there are slots is quicker done slot by slot.
 */
static void clear_out(struct fresh_pages *pages, uint64_t start, uint64_t end, uint64_t distance)
{
	uint64_t count = MIN(run_of(end) - run_of(start) + 1, PAGE_RUN_COUNT), any = 0;

	for (uint64_t i = 0; i < count; i++) {
		struct page_run *run = count < PAGE_RUN_COUNT
					       ? find_run(pages, run_of(start) + i, false)
					       : &pages->runs[i];
		uint64_t bits = run ? run->touched & pages_between(run->number, start, end) : 0;

		if (!bits)
			continue;
		run->touched &= ~bits;
		any |= bits;
		if (distance)
			touch_from(pages, (run->number - 1) * RUN_BYTES + distance, bits);
	}
	if (any)
		pages->epoch++;
}

void fresh_pages_forget(struct fresh_pages *pages, uint64_t start, uint64_t end)
{
	clear_out(pages, start, end, 0);
}

void fresh_pages_move(struct fresh_pages *pages, uint64_t start, uint64_t end, uint64_t to)
{
	clear_out(pages, to, to + (end - start), 0);
	clear_out(pages, start, end, to - start);
}

/* Of a vast range, only the start: the rest would crowd out the pages that matter. */
static uint64_t fill(struct fresh_pages *pages, uint64_t start, uint64_t end, uint64_t in_each_run)
{
	uint64_t count = 0;

	end = MIN(end, start + MOST_FILLED);
	for (uint64_t number = run_of(start); number <= run_of(end); number++)
		count += (unsigned)__builtin_popcountll(touch_in_run(
			pages, number, pages_between(number, start, end) & in_each_run));
	return count;
}

uint64_t fresh_pages_fill(struct fresh_pages *pages, uint64_t start, uint64_t end)
{
	return fill(pages, start, end, UINT64_MAX);
}

void fresh_pages_fill_most(struct fresh_pages *pages, uint64_t start, uint64_t end, unsigned period)
{
	uint64_t fresh = 0;

	for (unsigned i = 0; i < PAGES_PER_RUN; i += period)
		fresh |= bit_of(start + (uint64_t)i * PAGE);
	fresh_pages_forget(pages, start, end);
	fill(pages, start, end, ~fresh);
}
