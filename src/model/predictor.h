/*
 * Three votes decide a conditional branch: its habit, and two counters, chosen by the last 5 and
 * the last 16 outcomes. An indirect one goes where it went after the same few targets, or else
 * where it last did. A branch that has long gone one way is steady, and stays out of the history.
 */
#pragma once

#include "model/hash.h"

enum {
	HABIT_COUNT = 1 << 16,
	COUNTER_COUNT = 1 << 16,
	TARGET_COUNT = 1 << 12,
	PATH_COUNT = 1 << 14,
	RETURN_STACK_DEPTH = 32,

	/* A habit is a way to go, in the lowest bit, and above that how well it has held. */
	STEADY = 2 * 23,
	SHAKEN = 2 * 7, /* the most that it keeps when it is broken */
};

/* All zeroes knows nothing, and expects each conditional branch to fall through. */
struct predictor {
	uint32_t outcomes; /* of conditional branches, a bit each */
	uint8_t top;       /* in bytes, into `returns`, so that it wraps around by itself */
	uint64_t path;     /* of indirect ones */
	uint64_t returns[RETURN_STACK_DEPTH];
	struct last_target {
		uint16_t signature;
		uint16_t repeats;
	} last_targets[TARGET_COUNT];
	struct path_target {
		uint16_t signature;
		uint8_t tag;
		uint8_t trust;
	} path_targets[PATH_COUNT];
	uint8_t habits[HABIT_COUNT];
	int8_t after_few[COUNTER_COUNT / 2]; /* above 0, each votes for taken */
	int8_t after_many[COUNTER_COUNT];
};

/* Targets within the same 64 KiB never share one. */
static inline uint16_t target_signature(uint64_t target)
{
	return (uint16_t)(target + digest(target >> 16));
}

/* `end` is the address after the branch. Neighbours never share a habit. */
static inline uint32_t branch_key(uint64_t end)
{
	return (uint32_t)(end / 2 + digest(end / 2 / HABIT_COUNT)) % HABIT_COUNT;
}

/* If so, it was foreseen, and there is nothing to learn. */
static inline bool predictor_is_steady(const struct predictor *predictor, uint32_t key, bool taken)
{
	return predictor->habits[key] == STEADY + taken;
}

/* For one that is not. True if it was foreseen. Outcomes are random, so this does not branch. */
static inline bool predictor_learn_way(struct predictor *predictor, uint32_t key, unsigned taken)
{
	enum {
		FEW_OUTCOMES = 0x1f,
		MARGIN = 3,
		MOST_FOR_HABIT = 4,
		MOST_AFTER_FEW = 31, /* so that it can outvote the noise of the others */
		MOST_AFTER_MANY = 15,
	};
	uint32_t outcomes = predictor->outcomes, spread = (uint32_t)(scramble(key) >> 48);
	int8_t *few =
		&predictor->after_few[(spread ^ (outcomes & FEW_OUTCOMES)) % (COUNTER_COUNT / 2)];
	int8_t *many = &predictor->after_many[(spread ^ outcomes) % COUNTER_COUNT];
	unsigned habit = predictor->habits[key], broke = (habit ^ taken) & 1;
	unsigned way = habit & 1, held = habit - way;
	unsigned shaken = held ? MIN(held, SHAKEN + 2U) - 2 + way : taken;
	int weight = (int)MIN(held / 2, MOST_FOR_HABIT), by_habit = way ? weight + 1 : -weight;
	int side = 2 * (int)taken - 1, lead = side * (2 * (by_habit + *few + *many) - 1);
	int step = side * (lead < MARGIN);

	predictor->habits[key] = (uint8_t)(habit + 2 + (-broke & (shaken - habit - 2)));
	predictor->outcomes = outcomes * 2 + taken;
	*few = (int8_t)MAX(MIN(*few + step, MOST_AFTER_FEW), -MOST_AFTER_FEW);
	*many = (int8_t)MAX(MIN(*many + step, MOST_AFTER_MANY), -MOST_AFTER_MANY);
	return lead > 0;
}

static inline bool predictor_has_steady_target(const struct predictor *predictor, uint32_t key,
					       uint16_t target)
{
	const struct last_target *last = &predictor->last_targets[key % TARGET_COUNT];

	return last->signature == target && last->repeats == STEADY;
}

/* For one that has not. True if it was foreseen. */
static inline bool predictor_learn_target(struct predictor *predictor, uint32_t key,
					  uint16_t target)
{
	enum {
		BITS_PER_TARGET = 11, /* so the path is of six */
		RECENT_OUTCOMES = 0xf,
		MOST_TRUST = 2,
	};
	uint64_t mixed =
		scramble(predictor->path ^ (predictor->outcomes & RECENT_OUTCOMES) << 16 ^ key);
	struct path_target *guess = &predictor->path_targets[mixed / (UINT64_MAX / PATH_COUNT + 1)];
	struct last_target *last = &predictor->last_targets[key % TARGET_COUNT];
	uint8_t tag = (uint8_t)(mixed >> 40);
	bool is_own = guess->tag == tag, is_right = is_own && guess->signature == target;
	bool repeats = last->signature == target,
	     foreseen = is_own && guess->trust ? is_right : repeats;

	if (is_right)
		guess->trust = MIN(guess->trust + 1, MOST_TRUST) & 3;
	else if (guess->trust)
		guess->trust--;
	else
		*guess = (struct path_target){ target, tag };
	*last = (struct last_target){ target, (uint16_t)((last->repeats + 1) * repeats) };
	predictor->path = predictor->path << BITS_PER_TARGET ^ target;
	return foreseen;
}

static inline void predictor_call(struct predictor *predictor, uint16_t return_signature)
{
	predictor->top = (uint8_t)(predictor->top + sizeof(uint64_t));
	predictor->returns[predictor->top / sizeof(uint64_t)] = return_signature;
}

/* Where a return is expected to go. */
static inline uint64_t predictor_return(struct predictor *predictor)
{
	uint64_t expected = predictor->returns[predictor->top / sizeof(uint64_t)];

	predictor->top = (uint8_t)(predictor->top - sizeof(uint64_t));
	return expected;
}
