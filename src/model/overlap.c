#include "model/overlap.h"

enum {
	LINE_SHIFT = 6,
	WORD_SHIFT = 3,
};

static uint64_t ready_in(const struct overlap *overlap, uint32_t lanes)
{
	uint64_t ready = 0;

	for (lanes &= overlap->late_lanes; lanes; lanes &= lanes - 1)
		ready = MAX(ready, overlap->ready[__builtin_ctz(lanes)]);
	return ready;
}

static uint64_t ready_at(const struct late_memory *slot, uint64_t where)
{
	return slot->ready & -(uint64_t)(slot->where == where);
}

/* A load is late if its line is still on its way, or if a late value was stored there. */
FOLDED uint64_t ready_for_step(const struct overlap *overlap, struct moment at)
{
	uint64_t ready =
		ready_in(overlap, moment_step(at)->reads | moment_step(at)->addresses_with);

	step_for_each_access(access, at.unit, at.position) {
		uint64_t address = entry_address(at.entry, access);
		uint64_t line = address >> LINE_SHIFT, word = address >> WORD_SHIFT;
		uint64_t arrives = ready_at(SLOT_FOR(overlap->lines, line), line);
		uint64_t stored = ready_at(SLOT_FOR(overlap->words, word), word);

		if (access->kind & USE_LOADS)
			ready = MAX(ready, MAX(arrives, stored));
	}
	return ready;
}

/* Nothing that is ready by `horizon` can hold a later step up. */
static void follow_step(struct overlap *overlap, const struct model_parameters *parameters,
			struct moment at, uint64_t horizon)
{
	const struct unit_step *step = moment_step(at);
	uint64_t ready = ready_for_step(overlap, at);

	overlap->late_lanes &= ~step->writes;
	if (ready <= horizon)
		return;
	ready += parameters->classes[step->class].latency;
	overlap->late_lanes |= step->writes;
	for (uint32_t lanes = step->writes; lanes; lanes &= lanes - 1)
		overlap->ready[__builtin_ctz(lanes)] = ready;
	step_for_each_access(access, at.unit, at.position) {
		uint64_t word = entry_address(at.entry, access) >> WORD_SHIFT;

		if (access->kind & USE_STORES)
			*SLOT_FOR(overlap->words, word) = (struct late_memory){ word, ready };
	}
}

static void follow_to(struct overlap *overlap, const struct occasion *now, uint64_t end,
		      uint64_t horizon)
{
	for (uint64_t place = overlap->place; place <= end; overlap->position = 0) {
		struct moment at = history_moment(now->history, place);
		size_t stop = place == end ? now->at.position : entry_steps(at.unit, at.entry);

		for (at.position = overlap->position; at.position < stop; at.position++)
			follow_step(overlap, now->parameters, at, horizon);
		place += at.unit->word_count;
	}
}

/* Brings what is known up to the present step, and returns when that could have started. */
static uint64_t catch_up(struct overlap *overlap, const struct occasion *now)
{
	uint64_t place = history_place(now->history, now->at.entry);

	if (!is_within(now->parameters->window, overlap->window_start, now->progress)) {
		overlap->window_start = now->progress;
		overlap->waited = 0;
	}

	uint64_t start = now->clock - overlap->waited;

	if (overlap->all_done > start &&
	    is_within(now->parameters->window, overlap->progress, now->progress) &&
	    history_reaches(now->history, overlap->place))
		follow_to(overlap, now, place, start);
	else
		overlap->late_lanes = 0;
	overlap->place = place;
	overlap->position = now->at.position;
	overlap->progress = now->progress;
	return start;
}

static uint64_t wait_for(const struct occasion *now, uint64_t done)
{
	uint64_t noticed = now->clock + now->parameters->hidden;

	return done > noticed ? done - noticed : 0;
}

uint64_t overlap_queue(struct overlap *overlap, const struct occasion *now, uint32_t spacing)
{
	overlap->port_free = MAX(overlap->port_free, now->clock) + spacing;
	return wait_for(now, overlap->port_free);
}

uint64_t overlap_load(struct overlap *overlap, const struct occasion *now, uint64_t address,
		      uint32_t latency)
{
	uint64_t start = catch_up(overlap, now), line = address >> LINE_SHIFT;
	uint64_t addressed = ready_in(overlap, moment_step(now->at)->addresses_with);
	uint64_t done = MAX(start, addressed) + latency, wait = wait_for(now, done);

	/* The first to hold the program up is the one that the window waits behind. */
	if (!overlap->waited)
		overlap->window_start = now->progress;
	overlap->waited += wait;
	overlap->all_done = MAX(overlap->all_done, done);
	*SLOT_FOR(overlap->lines, line) = (struct late_memory){ line, done };
	return wait;
}

/* What follows the branch can start only when it is resolved. */
uint64_t overlap_branch(struct overlap *overlap, const struct occasion *now)
{
	uint64_t start = catch_up(overlap, now), resolved = ready_for_step(overlap, now->at);

	if (resolved <= start)
		return 0;
	overlap->waited = now->clock - MIN(resolved, now->clock);
	return MAX(resolved, now->clock) - now->clock;
}
