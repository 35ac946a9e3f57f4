#include "model/predictor.h"

enum {
	FEW_OUTCOMES = (1 << 8 * BITS_PER_OUTCOME) - 1,
};

struct context {
	uint32_t *guess;
	uint32_t tag;
};

static uint32_t target_of(uint32_t guess)
{
	return guess & ((1U << GUESS_TAG_SHIFT) - (1U << GUESS_TARGET_SHIFT));
}

static uint32_t trust_in(uint32_t guess)
{
	return guess & GUESS_STEADY;
}

static struct context context_in(uint32_t *table, uint32_t key, uint64_t history)
{
	struct guess_place place = guess_place_for(key, history);

	return (struct context){ &table[place.index], place.tag };
}

/* A guess counts only once it has come true, or noise would drown a branch's bias. */
static uint32_t consult(struct context context, uint32_t otherwise)
{
	uint32_t guess = *context.guess;

	return (guess ^ context.tag) >> GUESS_TAG_SHIFT || !trust_in(guess) ? otherwise
									    : target_of(guess);
}

/* Another context's guess is worn down, and then replaced, only for a branch that needs it. */
static void train(struct context context, uint32_t target, bool is_needed)
{
	uint32_t guess = *context.guess, right = context.tag | target, trust = trust_in(guess);
	uint32_t confirmed = guess + (trust < GUESS_SURE), worn = trust ? guess - 1 : right;
	bool is_own = guess_tag(guess) == context.tag;

	*context.guess = guess - trust == right ? confirmed : (is_own | is_needed) ? worn : guess;
}

static void train_usual(uint32_t *usual, uint32_t right)
{
	uint32_t trust = trust_in(*usual), way = *usual - trust;
	uint32_t worn = trust && guess_tag(way) == guess_tag(right)
				? way + MIN(trust, GUESS_SURE) - 1
				: right;

	*usual = way == right ? *usual + (trust < GUESS_STEADY) : worn;
}

bool predictor_learn(struct predictor *predictor, uint32_t key, uint32_t target,
		     uint32_t if_unknown)
{
	uint32_t *usual = &predictor->usual[key % GUESS_TABLE_SIZE];
	uint64_t history = predictor->history;
	struct context few = context_in(predictor->after_few, key, history & FEW_OUTCOMES);
	struct context many = context_in(predictor->after_many, key, history);
	uint32_t by_habit = predictor_knows(predictor, key) ? target_of(*usual) : if_unknown;
	uint32_t by_few = consult(few, by_habit), by_many = consult(many, by_few);

	train(few, target, by_habit != target);
	train(many, target, by_few != target);
	train_usual(usual, guess_tag(key) | target);
	predictor_remember(predictor, target);
	return by_many == target;
}
