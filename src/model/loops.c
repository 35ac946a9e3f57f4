#include "model/loops.h"

#include "model/chains.h"

enum {
	ROUNDS_BETWEEN_PACE_TRIALS = 32 /* a trial that fails costs time, but moves no count */
};

static uint16_t rounds_between_studies(const struct loop_schedule *schedule, uint64_t instructions)
{
	const struct study_interval *interval = schedule->intervals;

	while (interval->longest && instructions > interval->longest)
		interval++;
	return interval->rounds;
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
		limit.carriers ? (uint64_t)limit.ticks * parameters->scheduler / length : 0;

	return (struct round){ 0,
			       limit.ticks,
			       (uint32_t)slack,
			       (uint16_t)limit.chained_loads,
			       rounds_between_studies(&parameters->loops, length),
			       limit.carriers };
}

/*
 * Each round after a nap stands for its share of that. Otherwise a study that finds no chain would
 * last far longer than one that does, and a chain that comes and goes would be taken to be rare.
 */
static void age_by_nap(struct round *round, const struct loop_schedule *schedule,
		       const struct loop *loop)
{
	if (loop->unseen_rounds && round->countdown > schedule->rounds_before_study)
		round->countdown = (uint16_t)MAX(round->countdown - loop->unseen_rounds,
						 schedule->rounds_once_repeated);
}

static bool repeats_way(const struct loop *loop, const struct turning *now)
{
	return now->progress - loop->last.progress == loop->last.progress - loop->earlier_progress;
}

static uint64_t way_key(const struct loop *loop, const struct turning *now)
{
	return scramble(now->progress - loop->last.progress + (now->end << 32));
}

static const struct round *study_of(struct loops *loops, const struct model_parameters *parameters,
				    const struct history *history, const struct loop *loop,
				    const struct turning *now)
{
	const struct loop_schedule *schedule = &parameters->loops;
	uint64_t key = way_key(loop, now);
	struct round *round = SLOT_AT(loops->rounds, key);

	if (round->hash != key_check(key) || !round->countdown)
		*round = (struct round){ key_check(key),
					 .countdown = schedule->rounds_before_study };
	age_by_nap(round, schedule, loop);
	if (--round->countdown >= schedule->rounds_before_study)
		return round;
	if (repeats_way(loop, now))
		round->countdown =
			(uint16_t)MIN(round->countdown, schedule->rounds_once_repeated - 1);
	if (!round->countdown) {
		*round = study(parameters, history, loop, now->progress, now->place);
		round->hash = key_check(key);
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
static int32_t begin_nap(struct loop *loop, const struct loop_schedule *schedule)
{
	size_t stage = loop->naps_in_a_row / schedule->naps_of_each_length;
	int32_t turns = schedule->nap_turns[stage] - schedule->easy_rounds_before_nap;

	loop->unseen_rounds = (uint16_t)(turns / schedule->easy_rounds_before_nap);
	if (stage < COUNT_OF(schedule->nap_turns) - 1)
		loop->naps_in_a_row++;
	loop->last.end = loop->backlog = loop->easy_rounds = 0;
	return turns;
}

/*
 * The processor runs ahead of a chain for a while, so a short loop hardly waits. The round that
 * leaves it and comes in again carries no chain, and so clears the backlog. So does a way with
 * another chain, since the two run side by side.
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
	uint32_t inherited = loop->carriers & round->carriers ? loop->backlog : 0;
	uint64_t due =
		loop->last.clock + MIN(inherited, round->slack) +
		least_ticks(round, parameters, now->scattered_misses - loop->last.scattered_misses);
	uint32_t lag = due > now->clock ? (uint32_t)(due - now->clock) : 0;
	uint32_t backlog = MIN(lag, round->slack), waited = lag - backlog;
	bool is_easy = lag <= loop->backlog;
	bool is_paced = (waited > 0) & !is_easy & !(round->countdown % ROUNDS_BETWEEN_PACE_TRIALS);

	loop->easy_rounds = is_easy ? (uint8_t)(loop->easy_rounds + 1) : 0;
	loop->unseen_rounds = is_easy ? loop->unseen_rounds : 0;
	loop->naps_in_a_row = waited ? 0 : loop->naps_in_a_row;
	loop->earlier_place = is_round ? loop->last.place : now->place;
	loop->earlier_progress = is_round ? loop->last.progress : now->progress;
	loop->backlog = backlog;
	loop->carriers = round->carriers;
	loop->last = *now;
	loop->last.clock += waited;
	loops->naps[index] = is_paced ? PACED : 0;
	if (is_easy & (loop->easy_rounds == parameters->loops.easy_rounds_before_nap))
		loops->naps[index] = begin_nap(loop, &parameters->loops);
	return waited;
}

/* The backlog is full and stays so. The last round was not easy, so those counts stay at 0. */
uint32_t loops_turn_at_pace(struct loops *loops, size_t index,
			    const struct model_parameters *parameters, const struct turning *now)
{
	struct loop *loop = &loops->seen[index];
	uint64_t key = way_key(loop, now);
	struct round *round = SLOT_AT(loops->rounds, key);
	uint64_t due = loop->last.clock + round->ticks;

	if (loop->last.end != now->end || !repeats_way(loop, now) ||
	    loop->last.scattered_misses != now->scattered_misses || round->hash != key_check(key) ||
	    due <= now->clock || round->countdown <= parameters->loops.rounds_before_study)
		return 0;
	round->countdown--;
	loop->earlier_place = loop->last.place;
	loop->earlier_progress = loop->last.progress;
	loop->last.place = now->place;
	loop->last.progress = now->progress;
	loop->last.clock = due;
	loops->naps[index] = PACED;
	return (uint32_t)(due - now->clock);
}
