/* The least time that its dependencies allow one round of a loop, if every load hits. */
#pragma once

#include "model/history.h"

struct pace_limit {
	uint32_t ticks;
	uint32_t chained_loads; /* how many on the way are waited for */

	/* 0 unless a chain goes on from round to round. Ways that share one share a bit. */
	uint16_t carriers;
};

/*
 * The round is the trace from `start` to `end`, of at most ROUND_LIMIT instructions. The one before
 * it, from `earlier`, shows which loads take what it stored.
 */
struct pace_limit chains_study(const struct model_parameters *parameters,
			       const struct history *history, uint64_t earlier, uint64_t start,
			       uint64_t end);
