/*
 * Predicts where a branch goes, so one mechanism serves conditional and indirect ones. A branch
 * that has long gone one way is steady, and stays out of the history. For the others, a guess made
 * after the same last 32 outcomes goes before one after the same 8, and that before the usual way.
 */
#pragma once

#include "model/hash.h"

enum {
	GUESS_TABLE_SIZE = 1 << 14,
	RETURN_STACK_DEPTH = 32,
	BITS_PER_OUTCOME = 2,

	/* A guess is a word: a tag, a target's signature, and how often that has been right. */
	GUESS_SURE = 3, /* the most for one from history, or for a usual way that has failed */
	GUESS_STEADY = 31,
	GUESS_TARGET_SHIFT = 5,
	GUESS_TAG_SHIFT = 21,
};

/* All zeroes knows nothing. */
struct predictor {
	uint64_t history;
	uint8_t top; /* in bytes, into the next, so that it wraps around by itself */
	uint64_t returns[RETURN_STACK_DEPTH]; /* signatures */
	uint32_t usual[GUESS_TABLE_SIZE];
	uint32_t after_few[GUESS_TABLE_SIZE];
	uint32_t after_many[GUESS_TABLE_SIZE];
};

/* Targets within the same 64 KiB never share one. */
static inline uint32_t target_signature(uint64_t target)
{
	return (uint32_t)(uint16_t)(target + digest(target >> 16)) << GUESS_TARGET_SHIFT;
}

/* `end` is the address after the branch. The high bits are its tag, and the low ones its place. */
static inline uint32_t branch_key(uint64_t end)
{
	return digest(end) | 1U << 31;
}

static inline uint32_t guess_tag(uint32_t key)
{
	return key >> GUESS_TAG_SHIFT << GUESS_TAG_SHIFT;
}

static inline bool predictor_knows(const struct predictor *predictor, uint32_t key)
{
	return guess_tag(predictor->usual[key % GUESS_TABLE_SIZE]) == guess_tag(key);
}

/* If so, the prediction was right, and there is nothing to learn. */
static inline bool predictor_is_steady(const struct predictor *predictor, uint32_t key,
				       uint32_t target)
{
	return predictor->usual[key % GUESS_TABLE_SIZE] == (guess_tag(key) | target | GUESS_STEADY);
}

/* Where the guess for a branch is kept, after some history, and the tag that it has there. */
struct guess_place {
	uint32_t index;
	uint32_t tag;
};

static inline struct guess_place guess_place_for(uint32_t key, uint64_t history)
{
	uint64_t mixed = scramble(history ^ history >> 29 ^ (uint64_t)key << 20);

	return (struct guess_place){ (uint32_t)(mixed / (UINT64_MAX / GUESS_TABLE_SIZE + 1)),
				     guess_tag((uint32_t)(mixed >> 18)) };
}

static inline void predictor_remember(struct predictor *predictor, uint32_t target)
{
	predictor->history = predictor->history << BITS_PER_OUTCOME ^ scramble(target) >> 56;
}

/* For one that is not steady: whether the long history is sure of it. Then that is all it needs. */
static inline bool predictor_recalls(struct predictor *predictor, uint32_t key, uint32_t target)
{
	struct guess_place place = guess_place_for(key, predictor->history);

	if (predictor->after_many[place.index] != (place.tag | target | GUESS_SURE))
		return false;
	predictor_remember(predictor, target);
	return true;
}

/*
 * For all other branches. True if it went as foreseen. Targets are signatures; `if_unknown` is the
 * guess for a branch that has not been seen.
 */
bool predictor_learn(struct predictor *predictor, uint32_t key, uint32_t target,
		     uint32_t if_unknown);

static inline void predictor_call(struct predictor *predictor, uint32_t return_signature)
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
