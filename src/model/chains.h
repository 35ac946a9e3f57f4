/* The least time that its dependencies allow one round of a loop, if every load hits. */
#pragma once

#include "model/history.h"

/*
 * The round is the trace from `start` to `end`, of at most a window of instructions. The one before
 * it, from `earlier`, shows which loads take what it stored. Returns ticks.
 */
uint32_t chains_study(const struct model_parameters *parameters, const struct history *history,
		      uint64_t earlier, uint64_t start, uint64_t end);
