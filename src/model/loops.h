/*
 * Chains of dependent instructions. They cost time only when they go on and on, so they are looked
 * for in loops: each way round a loop that is taken often is studied, for the least time that its
 * chains allow it. A round that seems to have been quicker than that has waited.
 */
#pragma once

#include "model/hash.h"
#include "model/history.h"

/* All zeroes has seen none. */
struct loops {
	struct loop {
		uint32_t key;      /* of its backward branch */
		uint32_t backlog;  /* ticks that the chain lags behind */
		uint64_t progress; /* these three: when that branch was last taken */
		uint64_t clock;
		uint64_t place;
		uint64_t earlier_place; /* where the round before began, or else `place` */
	} seen[256];
	struct round {
		uint32_t hash;
		uint32_t ticks : 20;
		uint32_t countdown : 12; /* to its next study */
	} rounds[4096];
};

/* Where the model stands, just past a backward branch. */
struct turning {
	uint32_t key;
	uint64_t progress;
	uint64_t clock;
	uint64_t place;
};

/* Returns the ticks that the round has waited. */
uint32_t loops_turn(struct loops *loops, const struct model_parameters *parameters,
		    const struct history *history, struct turning now);
