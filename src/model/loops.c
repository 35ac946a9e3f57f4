#include "model/loops.h"

#include "model/chains.h"

enum {
	ROUNDS_BEFORE_STUDY = 16,
	/* Whether a load meets a store depends on the data, so one look is not enough. */
	ROUNDS_BETWEEN_STUDIES = 2039,
	LONGEST_ROUND = (1 << 20) - 1,
};

static uint32_t least_ticks(struct loops *loops, const struct model_parameters *parameters,
			    const struct history *history, const struct loop *loop,
			    struct turning now)
{
	uint32_t hash = (uint32_t)((now.progress - loop->progress) >> 32);
	struct round *round = &loops->rounds[hash % COUNT_OF(loops->rounds)];

	if (round->hash != hash)
		*round = (struct round){ hash, 0, ROUNDS_BEFORE_STUDY };
	if (--round->countdown)
		return round->ticks;

	uint32_t ticks = history_reaches(history, loop->earlier_place)
				 ? chains_study(parameters, history, loop->earlier_place,
						loop->place, now.place)
				 : 0;

	*round = (struct round){ hash, MIN(ticks, LONGEST_ROUND) & LONGEST_ROUND,
				 ROUNDS_BETWEEN_STUDIES };
	return round->ticks;
}

/* The processor runs ahead of a chain for a while, so a short loop hardly waits. */
uint32_t loops_turn(struct loops *loops, const struct model_parameters *parameters,
		    const struct history *history, struct turning now)
{
	struct loop *loop = &loops->seen[now.key % COUNT_OF(loops->seen)];
	bool is_round = loop->key == now.key &&
			(uint32_t)(now.progress - loop->progress) <= parameters->window &&
			now.place - loop->place <= HISTORY_WORDS;
	uint64_t due = loop->clock + loop->backlog;

	if (is_round)
		due += least_ticks(loops, parameters, history, loop, now);

	uint32_t lag = is_round && due > now.clock ? (uint32_t)(due - now.clock) : 0;
	uint32_t backlog = MIN(lag, parameters->hidden), waited = lag - backlog;

	*loop = (struct loop){ now.key,      backlog,
			       now.progress, now.clock + waited,
			       now.place,    is_round ? loop->place : now.place };
	return waited;
}
