/*
 * Three votes decide a conditional branch: its habit, and two counters, chosen by the last 5 and
 * the last 24 outcomes. An indirect one goes where it went after the same few targets, or else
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
	STEADY = 2 * 31,

	FEW_OUTCOMES = (1 << 5) - 1,
	MANY_OUTCOMES_MIXER = 0x1e3779 << 8, /* the product's high half is a hash of the last 24 */
	CLEAR_LEAD = 2,                      /* a vote that is won by so much teaches nothing */
};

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

	/* What becomes of each habit when the branch falls through or is taken, and how it votes.
	 */
	struct habit_rule {
		uint8_t next[2];
		int8_t vote;
		uint8_t unused;
	} rules[STEADY + 2];
	uint8_t habits[HABIT_COUNT];
	int8_t after_few[COUNTER_COUNT / 2 + FEW_OUTCOMES]; /* above 0, each votes for taken */
	int8_t after_many[COUNTER_COUNT];
};

/* It is zeroes. Then it knows nothing, and expects each conditional branch to fall through. */
void predictor_start(struct predictor *predictor);

/* Targets within the same 64 KiB never share one. */
static inline uint16_t target_signature(uint64_t target)
{
	return (uint16_t)(target + digest(target >> 16));
}

/*
 * `end` is the address after the branch. The low half is its place among the habits, which
 * neighbours never share, and the high half spreads it over the counters.
 */
static inline uint32_t branch_key(uint64_t end)
{
	uint32_t place = (uint32_t)(end / 2 + digest(end / 2 / HABIT_COUNT)) % HABIT_COUNT;

	return (uint32_t)(scramble(place) >> 48) << 16 | place;
}

static inline uint32_t branch_spread(uint32_t key)
{
	return key >> 16;
}

/* Where its counters start in `after_few`. */
static inline uint32_t branch_row(uint32_t key)
{
	return key >> 17;
}

/* If so, it was foreseen, and there is nothing to learn. */
static inline bool predictor_is_steady(const struct predictor *predictor, uint32_t key, bool taken)
{
	return predictor->habits[key % HABIT_COUNT] == STEADY + taken;
}

/* For one that is not. True if it was foreseen. The counters learn from a close or wrong vote. */
static inline bool predictor_learn_way(struct predictor *predictor, uint32_t key, bool taken)
{
	enum {
		MOST_AFTER_FEW = 31, /* so that it can outvote the noise of the others */
		MOST_AFTER_MANY = 15,
	};
	uint32_t outcomes = predictor->outcomes;
	int8_t *few = &predictor->after_few[branch_row(key) + (outcomes & FEW_OUTCOMES)];
	int8_t *many =
		&predictor->after_many[branch_spread(key) ^ outcomes * MANY_OUTCOMES_MIXER >> 16];
	uint8_t *habit = &predictor->habits[key % HABIT_COUNT], was = *habit;
	int votes = predictor->rules[was].vote + *few + *many, lead = taken ? votes : 1 - votes;

	*habit = predictor->rules[was].next[taken];
	predictor->outcomes = outcomes * 2 + taken;
	if (lead >= CLEAR_LEAD)
		return true;
	if (was >= STEADY)
		return false;
	*few = (int8_t)(taken ? MIN(*few + 1, MOST_AFTER_FEW) : MAX(*few - 1, -MOST_AFTER_FEW));
	*many = (int8_t)(taken ? MIN(*many + 1, MOST_AFTER_MANY)
			       : MAX(*many - 1, -MOST_AFTER_MANY));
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
	bool repeats = last->signature == target, was_steady = last->repeats == STEADY;

	*last = (struct last_target){ target, (uint16_t)((last->repeats + 1) * repeats) };
	predictor->path = predictor->path << BITS_PER_TARGET ^ target;
	if (!__builtin_memcmp(guess, &(struct path_target){ target, tag, MOST_TRUST },
			      sizeof(*guess)))
		return !was_steady;

	bool is_own = guess->tag == tag, is_right = is_own && guess->signature == target;
	bool foreseen = is_own && guess->trust && !was_steady ? is_right : repeats;

	if (is_right)
		guess->trust++;
	else if (guess->trust)
		guess->trust--;
	else
		*guess = (struct path_target){ target, tag };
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
