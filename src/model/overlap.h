/*
 * What misses cost. Those within a window of each other are under way together, unless the address
 * of one comes from another.
 */
#pragma once

#include "model/late_loads.h"

/* All zeroes has nothing under way. Times are on the model's clock. */
struct overlap {
	uint64_t port_free;
	uint64_t waited; /* since the window began. Its instructions started that much earlier */
	uint64_t window_start;
	struct late_loads late;
};

/* If not, then from `clock` on no branch waits for a miss. */
static inline bool overlap_is_busy(const struct overlap *overlap, uint64_t clock)
{
	return late_load_at(&overlap->late, 0)->all_done + overlap->waited > clock;
}

/* Each returns the ticks that the program waits. */

/* For any miss: the next can come no sooner than `spacing` after it. */
uint64_t overlap_queue(struct overlap *overlap, const struct occasion *now, uint32_t spacing);

/* For a load that nothing foresaw. */
uint64_t overlap_load(struct overlap *overlap, const struct occasion *now, struct line line,
		      uint32_t latency);

/* For a mispredicted branch, until it is known to be one. */
uint64_t overlap_branch(struct overlap *overlap, const struct occasion *now);
