/* Looking back over the trace, into the piece that is being run and the end of the one before. */
#pragma once

#include "model/unit.h"

/* At three words an instruction, with the units at either end. */
enum {
	HISTORY_WORDS = ROUND_LIMIT * 3 + 2 * (CAPTURE_LIMIT + 1)
};

/* An entry's place is the number of words in the whole trace before it. */
struct history {
	const struct unit_slot *slots;
	const uint64_t *piece;
	uint64_t piece_place;
	size_t kept;
	uint64_t words[2 * HISTORY_WORDS];
};

/* One step of the trace. */
struct moment {
	const uint64_t *entry;
	const struct unit *unit;
	size_t position;
};

static inline bool is_within(uint64_t instructions, uint64_t earlier_progress, uint64_t progress)
{
	return progress - earlier_progress <= instructions * STEP_PROGRESS;
}

static inline uint64_t history_place(const struct history *history, const uint64_t *entry)
{
	return history->piece_place + (uint64_t)(entry - history->piece);
}

static inline const uint64_t *history_entry(const struct history *history, uint64_t place)
{
	return place >= history->piece_place
		       ? history->piece + (place - history->piece_place)
		       : history->words + history->kept - (history->piece_place - place);
}

static inline bool history_reaches(const struct history *history, uint64_t place)
{
	return place + history->kept >= history->piece_place;
}

/* The first step of an entry. */
static inline struct moment history_moment(const struct history *history, uint64_t place)
{
	const uint64_t *entry = history_entry(history, place);

	return (struct moment){ entry, entry_unit(history->slots, entry), 0 };
}

/* The piece, of so many words, has been run. The caller moves its place on. */
static inline void history_keep(struct history *history, size_t count)
{
	size_t fresh = MIN(count, HISTORY_WORDS);

	if (history->kept + fresh > COUNT_OF(history->words) || fresh < count) {
		size_t old = fresh < count ? 0 : HISTORY_WORDS - fresh;

		__builtin_memmove(history->words, history->words + history->kept - old,
				  old * sizeof(uint64_t));
		history->kept = old;
	}
	__builtin_memcpy(history->words + history->kept, history->piece + count - fresh,
			 fresh * sizeof(uint64_t));
	history->kept += fresh;
}

static inline const struct unit_step *moment_step(struct moment at)
{
	return &at.unit->steps[at.position];
}

static inline uint64_t moment_pc(struct moment at)
{
	return at.unit->pc + moment_step(at)->offset;
}
