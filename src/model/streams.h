/* Telling the misses that a prefetcher would have foreseen. This bears on time, and on no count. */
#pragma once

#include "model/hash.h"

/* All zeroes has seen none. Addresses are of lines. */
struct streams {
	struct stride {
		uint64_t address;
		int64_t step;
	} strides[256];          /* by instruction */
	uint64_t neighbours[64]; /* recent misses; the low bit says that they had one themselves */
	uint64_t hinted[128];
	uint64_t in_pages[64]; /* the last miss in each */
};

/* The program has prefetched this itself. */
static inline void streams_hint(struct streams *streams, uint64_t address)
{
	*SLOT_FOR(streams->hinted, address) = address;
}

/* A stride that is no whole number of lines varies by one. */
static inline bool streams_see_stride(struct streams *streams, uint64_t pc, uint64_t address,
				      uint64_t line, uint64_t longest)
{
	struct stride *stride = SLOT_FOR(streams->strides, pc);
	int64_t step = (int64_t)(address - stride->address), change = step - stride->step;

	*stride = (struct stride){ address, step };
	return ((uint64_t)step + longest <= 2 * longest) & ((uint64_t)change + line <= 2 * line);
}

/* It takes three lines in a row, since two are often just one object. */
static inline bool streams_see_row(struct streams *streams, uint64_t address, uint64_t line)
{
	uint64_t below = *SLOT_FOR(streams->neighbours, address - line) ^ (address - line);
	uint64_t above = *SLOT_FOR(streams->neighbours, address + line) ^ (address + line);

	*SLOT_FOR(streams->neighbours, address) = address | ((below <= 1) | (above <= 1));
	return (below == 1) | (above == 1);
}

/* Most misses are in the middle cache, so this test for those is a quick one. */
static inline bool streams_see_near(struct streams *streams, uint64_t address, uint64_t line)
{
	enum {
		PAGE_SHIFT = 12,
		LINES = 2,
	};
	uint64_t *last = SLOT_FOR(streams->in_pages, address >> PAGE_SHIFT);
	bool is_near = address - *last + LINES * line <= 2 * LINES * line;

	*last = address;
	return is_near;
}

static inline bool streams_were_hinted(const struct streams *streams, uint64_t address)
{
	return *SLOT_FOR(streams->hinted, address) == address;
}
