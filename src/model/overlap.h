/*
 * What misses cost. Those within a window of each other are under way together, unless the address
 * of one comes from another. To tell, late values are followed through the steps in between.
 */
#pragma once

#include "model/hash.h"
#include "model/history.h"

/* All zeroes has nothing under way. Times are on the model's clock. */
struct overlap {
	uint64_t all_done;
	uint64_t port_free;
	uint64_t waited; /* since the window began. Its instructions started that much earlier */
	uint64_t window_start;

	/* These hold just before the step at `place` and `position`. */
	uint64_t place;
	size_t position;
	uint64_t progress;
	uint32_t late_lanes;
	uint64_t ready[LANE_COUNT];
	struct late_memory {
		uint64_t where;
		uint64_t ready;
	} lines[64], words[64];
};

/* A step, with the progress and the time when it starts. */
struct occasion {
	const struct model_parameters *parameters;
	const struct history *history;
	struct moment at;
	uint64_t progress;
	uint64_t clock;
};

/* If not, then from `clock` on no branch waits for a miss. */
static inline bool overlap_is_busy(const struct overlap *overlap, uint64_t clock)
{
	return overlap->all_done + overlap->waited > clock;
}

/* Each returns the ticks that the program waits. */

/* For any miss: the next can come no sooner than `spacing` after it. */
uint64_t overlap_queue(struct overlap *overlap, const struct occasion *now, uint32_t spacing);

/* For a load that nothing foresaw. */
uint64_t overlap_load(struct overlap *overlap, const struct occasion *now, uint64_t address,
		      uint32_t latency);

/* For a mispredicted branch, until it is known to be one. */
uint64_t overlap_branch(struct overlap *overlap, const struct occasion *now);
