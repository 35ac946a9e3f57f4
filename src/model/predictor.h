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

	/* A guess is a word: a tag, a target's signature, and how often that has been right. */
	GUESS_STEADY = 31,
	GUESS_TARGET_SHIFT = 5,
	GUESS_TAG_SHIFT = 21,
};

/* All zeroes knows nothing. */
struct predictor {
	uint64_t history;
	uint32_t depth;
	uint64_t returns[RETURN_STACK_DEPTH];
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

/* If so, the prediction was right, and there is nothing to learn. */
static inline bool predictor_is_steady(const struct predictor *predictor, uint32_t key,
				       uint32_t target)
{
	return predictor->usual[key % GUESS_TABLE_SIZE] == (guess_tag(key) | target | GUESS_STEADY);
}

/*
 * For a branch that is not steady, or went another way. True if that was foreseen. Targets are
 * signatures; `if_unknown` is the guess for a branch that has not been seen.
 */
bool predictor_learn(struct predictor *predictor, uint32_t key, uint32_t target,
		     uint32_t if_unknown);

static inline void predictor_call(struct predictor *predictor, uint64_t return_address)
{
	predictor->returns[predictor->depth++ % RETURN_STACK_DEPTH] = return_address;
}

/* Where a return is expected to go. */
static inline uint64_t predictor_return(struct predictor *predictor)
{
	return predictor->returns[--predictor->depth % RETURN_STACK_DEPTH];
}
