/*
 * The latest loads that missed, and which of them a step has to wait for. That turns on the path
 * between the two, so each path is studied once in a while, and what was found is kept.
 */
#pragma once

#include "model/dependence.h"

/* All zeroes has none. Times are on the model's clock. */
struct late_loads {
	size_t count;
	struct late_load {
		struct source source;
		uint64_t done;
		uint64_t all_done; /* this one and those before */
	} loads[LATE_LOAD_LIMIT];

	/* From a load to a step. The last two are for when no other load has missed in between. */
	struct load_path {
		uint32_t hash;
		uint16_t lag;      /* as a source has it */
		uint16_t interval; /* in uses, from its last study to its next */
		uint16_t uses_left;
		uint8_t trials_left; /* in which all the loads before are looked at */
		uint8_t depth;       /* after those: how many of them have been seen to matter */
	} paths[4096];
};

/* The newest has an age of 0. */
static inline const struct late_load *late_load_at(const struct late_loads *late, size_t age)
{
	return &late->loads[(late->count - 1 - age) % LATE_LOAD_LIMIT];
}

void late_loads_add(struct late_loads *late, const struct occasion *now, struct line line,
		    uint64_t done);

/* When the step has what it needs, but no sooner than `start`. */
uint64_t late_loads_ready(struct late_loads *late, const struct occasion *now, enum need need,
			  uint64_t start);
