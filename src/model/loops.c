#include "model/loops.h"

#include "model/chains.h"

/* The intervals are primes, so as not to fall in step with the program. */
enum {
	/* A study is dear, and most ways round are rare; but not one that comes twice in a row. */
	ROUNDS_BEFORE_STUDY = 31,
	ROUNDS_ONCE_REPEATED = 3,
	EASY_ROUNDS_BEFORE_NAP = 16,
	NAPS_OF_EACH_LENGTH = 8,
};

/* With the rounds before them. Naps in a row grow, but stay short beside the loop's easy past. */
static const uint16_t nap_turns[] = { 257, 521, 1031, 2053, 4099 };

/*
 * Whether a load meets a store depends on the data, so one look is not enough. A way that repeats
 * has its next study 28 rounds sooner, which is a prime too.
 */
static uint16_t rounds_between_studies(uint64_t instructions)
{
	return instructions < 64     ? 2039
	       : instructions < 256  ? 6101
	       : instructions < 1024 ? 20021
				     : 60041;
}

__attribute__((noinline)) static struct round study(const struct model_parameters *parameters,
						    const struct history *history,
						    const struct loop *loop, uint64_t progress,
						    uint64_t place)
{
	uint64_t earlier = is_within(parameters->longest_round, loop->earlier_progress, progress)
				   ? loop->earlier_place
				   : loop->last.place;
	struct pace_limit limit = { 0 };

	if (history_reaches(history, earlier))
		limit = chains_study(parameters, history, earlier, loop->last.place, place);

	uint64_t length = (progress - loop->last.progress) / STEP_PROGRESS;
	uint64_t slack =
		limit.is_carried ? (uint64_t)limit.ticks * parameters->scheduler / length : 0;

	return (struct round){ 0, limit.ticks, (uint32_t)slack, (uint16_t)limit.chained_loads,
			       rounds_between_studies(length) };
}

/*
 * Each round after a nap stands for its share of that. Otherwise a study that finds no chain would
 * last far longer than one that does, and a chain that comes and goes would be taken to be rare.
 */
static void age_by_nap(struct round *round, const struct loop *loop)
{
	if (loop->unseen_rounds && round->countdown > ROUNDS_BEFORE_STUDY)
		round->countdown =
			(uint16_t)MAX(round->countdown - loop->unseen_rounds, ROUNDS_ONCE_REPEATED);
}

static const struct round *study_of(struct loops *loops, const struct model_parameters *parameters,
				    const struct history *history, const struct loop *loop,
				    const struct turning *now)
{
	uint64_t way = now->progress - loop->last.progress;
	uint64_t mixed = scramble(way + (now->end << 32));
	struct round *round = &loops->rounds[mixed / (UINT64_MAX / COUNT_OF(loops->rounds) + 1)];
	uint32_t hash = (uint32_t)(mixed >> 20);

	if (round->hash != hash || !round->countdown)
		*round = (struct round){ hash, .countdown = ROUNDS_BEFORE_STUDY };
	age_by_nap(round, loop);
	if (--round->countdown >= ROUNDS_BEFORE_STUDY)
		return round;
	if (way == loop->last.progress - loop->earlier_progress)
		round->countdown = MIN(round->countdown, ROUNDS_ONCE_REPEATED - 1);
	if (!round->countdown) {
		*round = study(parameters, history, loop, now->progress, now->place);
		round->hash = hash;
	}
	return round;
}

/* If a chain goes through loads, it is taken to be those that missed. */
static uint64_t least_ticks(const struct round *round, const struct model_parameters *parameters,
			    uint64_t scattered_misses)
{
	return round->ticks +
	       MIN(round->chained_loads, scattered_misses) * parameters->depths[IN_MIDDLE].latency;
}

/* Returns its length. */
static uint16_t begin_nap(struct loop *loop)
{
	uint16_t turns =
		nap_turns[loop->naps_in_a_row / NAPS_OF_EACH_LENGTH] - EASY_ROUNDS_BEFORE_NAP;

	loop->unseen_rounds = turns / EASY_ROUNDS_BEFORE_NAP;
	if (loop->naps_in_a_row < (COUNT_OF(nap_turns) - 1) * NAPS_OF_EACH_LENGTH)
		loop->naps_in_a_row++;
	loop->last.end = loop->backlog = loop->easy_rounds = 0;
	return turns;
}

/*
 * The processor runs ahead of a chain for a while, so a short loop hardly waits. The round that
 * leaves it and comes in again carries no chain, and so clears the backlog.
 */
uint32_t loops_turn(struct loops *loops, size_t index, const struct model_parameters *parameters,
		    const struct history *history, const struct turning *now)
{
	static const struct round no_round;
	struct loop *loop = &loops->seen[index];
	bool is_round = loop->last.end == now->end &&
			is_within(parameters->longest_round, loop->last.progress, now->progress);
	const struct round *round =
		is_round ? study_of(loops, parameters, history, loop, now) : &no_round;
	uint64_t due =
		loop->last.clock + MIN(loop->backlog, round->slack) +
		least_ticks(round, parameters, now->scattered_misses - loop->last.scattered_misses);
	uint32_t lag = due > now->clock ? (uint32_t)(due - now->clock) : 0;
	uint32_t backlog = MIN(lag, round->slack), waited = lag - backlog;

	loop->easy_rounds = lag > loop->backlog ? 0 : (uint8_t)(loop->easy_rounds + 1);
	loop->unseen_rounds = lag > loop->backlog ? 0 : loop->unseen_rounds;
	loop->naps_in_a_row = waited ? 0 : loop->naps_in_a_row;
	loop->earlier_place = is_round ? loop->last.place : now->place;
	loop->earlier_progress = is_round ? loop->last.progress : now->progress;
	loop->backlog = backlog;
	loop->last = *now;
	loop->last.clock += waited;
	loops->naps[index] = loop->easy_rounds == EASY_ROUNDS_BEFORE_NAP ? begin_nap(loop) : 0;
	return waited;
}
