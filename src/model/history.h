/*
 * Looking back over the trace, where it lies. A *stretch* is pieces that follow each other in
 * memory. The history is the present stretch and the one before.
 */
#pragma once

#include "model/unit.h"

/* At three words an instruction, with the units at either end. */
enum {
	HISTORY_WORDS = ROUND_LIMIT * 3 + 2 * (CAPTURE_LIMIT + 1)
};

/* An entry's place is the number of words in the whole trace before it. */
struct history {
	const struct unit_slot *slots;
	const uint64_t *stretch;
	uint64_t stretch_place;
	uint64_t end_place; /* of the last piece to have been run */
	const uint64_t *older_end;
	uint64_t first_place; /* that can be read */
};

/* One step of the trace. */
struct moment {
	const uint64_t *entry;
	const struct unit *unit;
	size_t position;
};

/* A step, with the progress and the time when it starts. */
struct occasion {
	const struct model_parameters *parameters;
	const struct history *history;
	struct moment at;
	uint64_t progress;
	uint64_t clock;
};

static inline bool is_within(uint64_t instructions, uint64_t earlier_progress, uint64_t progress)
{
	return progress - earlier_progress <= instructions * STEP_PROGRESS;
}

/* For an entry of the present stretch. */
static inline uint64_t history_place(const struct history *history, const uint64_t *entry)
{
	return history->stretch_place + (uint64_t)(entry - history->stretch);
}

static inline const uint64_t *history_entry(const struct history *history, uint64_t place)
{
	return (place >= history->stretch_place ? history->stretch : history->older_end) +
	       (int64_t)(place - history->stretch_place);
}

static inline bool history_reaches(const struct history *history, uint64_t place)
{
	return place >= history->first_place;
}

/* The first step of an entry. */
static inline struct moment history_moment(const struct history *history, uint64_t place)
{
	const uint64_t *entry = history_entry(history, place);

	return (struct moment){ entry, entry_unit(history->slots, entry), 0 };
}

/* NULL before the first piece. */
static inline const uint64_t *history_end(const struct history *history)
{
	return history->stretch ? history_entry(history, history->end_place) : NULL;
}

/* In two logs of `size` words each, which take turns so that nothing need be copied. */
static inline size_t history_next_piece(const struct history *history, const uint64_t *logs,
					size_t size)
{
	size_t end = history->stretch ? (size_t)(history_end(history) - logs) : 0;

	return end % size < HISTORY_WORDS ? end : end < size ? size : 0;
}

static inline void history_begin_piece(struct history *history, const uint64_t *piece)
{
	const uint64_t *end = history_end(history);

	if (piece == end)
		return;
	history->first_place = MAX(history->first_place, history->stretch_place);
	history->older_end = end;
	history->stretch = piece;
	history->stretch_place = history->end_place;
}

static inline const struct unit_step *moment_step(struct moment at)
{
	return &at.unit->steps[at.position];
}

static inline uint64_t moment_pc(struct moment at)
{
	return at.unit->pc + moment_step(at)->offset;
}
