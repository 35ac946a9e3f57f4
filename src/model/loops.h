/*
 * Chains of dependent instructions. They cost time only when they go on and on, so they are looked
 * for in loops: each way round a loop that is taken often is studied, for the least time that its
 * chains allow it. A round that seems to have been quicker than that has waited. A loop that has
 * not waited for some rounds is left alone for a while.
 */
#pragma once

#include "model/hash.h"
#include "model/history.h"

enum {
	LOOP_COUNT = 2048,
	PACED = -1, /* in place of a nap: its last round fell behind, and waited */
};

/* Where the model stands, just past a backward branch. */
struct turning {
	uint64_t end; /* of the branch */
	uint64_t progress;
	uint64_t clock;
	uint64_t place;
	uint64_t scattered_misses; /* so far, that the middle cache has answered */
};

/* All zeroes has seen none. */
struct loops {
	int32_t naps[LOOP_COUNT]; /* how many more turns each is left alone for */
	struct loop {
		struct turning last;
		uint64_t earlier_place; /* where the round before began, or else last.place */
		uint64_t earlier_progress;
		uint32_t backlog;  /* ticks that the chain lags behind */
		uint16_t carriers; /* of that chain, as chains.h has them */
		uint8_t easy_rounds;
		uint8_t naps_in_a_row; /* since it last waited */

		/* For each round that is seen, while they stay easy after a nap. */
		uint16_t unseen_rounds;
	} seen[LOOP_COUNT];
	struct round {
		uint32_t hash;
		uint32_t ticks;
		uint32_t slack; /* how far the chain can lag before the program waits */
		uint16_t chained_loads;
		uint16_t countdown; /* to its next study */
		uint16_t carriers;
	} rounds[4096];
};

/* The branches of one loop lie together, so they never share one. */
static inline size_t loop_index(uint64_t end)
{
	return (end / 2 + digest(end / 2 / LOOP_COUNT)) % LOOP_COUNT;
}

/* Counts a turn. If the loop is not asleep, loops_turn() is to follow. */
static inline bool loops_are_watching(struct loops *loops, uint64_t end)
{
	return --loops->naps[loop_index(end)] < 0;
}

/* Once its turn has been counted. */
static inline bool loops_have_paced(const struct loops *loops, size_t index)
{
	return loops->naps[index] < PACED;
}

/* `index` is the loop_index() of its end. Returns the ticks that the round has waited. */
uint32_t loops_turn(struct loops *loops, size_t index, const struct model_parameters *parameters,
		    const struct history *history, const struct turning *now);

/* Quicker, for a loop that is paced. If this round differs, it does nothing and returns 0. */
uint32_t loops_turn_at_pace(struct loops *loops, size_t index,
			    const struct model_parameters *parameters, const struct turning *now);
