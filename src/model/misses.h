/* Where a line that the first level lacks is found, and what is counted for it. */
#pragma once

#include "model/model.h"

enum {
	MIDDLE_LINE = 64,
	NOTE_MASK = (1 << LRU_NOTE_BITS) - 1,
};

/* What one access has missed. It counts once at each level, even if it lies in two lines. */
enum shortfall {
	MISSED_FIRST = 1 << 0,
	MISSED_MIDDLE = 1 << 1,
	MISSED_LAST = 1 << 2,
	MISSED_PAGE = 1 << 3,
};

/* How a model is set up. For the usual one these are constants, which halves a miss's code. */
struct rigging {
	unsigned parts;
	unsigned told;
	uint32_t line; /* of the first level */
	struct lru last, pages;
};

FOLDED void misses_count(struct model *model, const struct rigging *rigging, struct spot at,
			 enum model_event event, uint64_t amount)
{
	model->counts[event] += amount;
	if (rigging->told)
		model_tell(model, at, event, amount);
}

static inline enum depth depth_of(unsigned missed)
{
	return missed & MISSED_LAST ? IN_MEMORY : missed & MISSED_MIDDLE ? IN_LAST : IN_MIDDLE;
}

/*
 * The middle cache is a queue for each line of a page, first in, first out. It needs no table of
 * its own: a line's note in the last level says when it joined its queue.
 */
FOLDED unsigned find_in_last(struct model *model, const struct lru *last, uint64_t address)
{
	bool in_last = lru_touch(last, address);
	uint32_t *fills = &model->middle_fills[address / MIDDLE_LINE % MIDDLE_QUEUES];
	uint64_t *line = lru_newest(last, address);

	if (in_last && ((*fills - *line) & NOTE_MASK) <
			       model->parameters->middle_size / MIDDLE_LINE / MIDDLE_QUEUES)
		return 0;
	*line = (*line & ~(uint64_t)NOTE_MASK) | (++*fills & NOTE_MASK);
	return in_last ? MISSED_MIDDLE : MISSED_MIDDLE | MISSED_LAST;
}

FOLDED unsigned find_line(struct model *model, const struct rigging *rigging, uint64_t line)
{
	unsigned missed = MISSED_FIRST;
	uint64_t done = 0;

	if (!(rigging->parts & PART_LAST))
		return missed;
	do
		missed |= find_in_last(model, &rigging->last, line + done);
	while ((done += 1U << rigging->last.line_shift) < rigging->line);
	return missed;
}

FOLDED void misses_fetch(struct model *model, const struct rigging *rigging, struct spot at,
			 uint64_t line)
{
	unsigned missed = find_line(model, rigging, line);
	const struct depth_cost *cost = &model->parameters->depths[depth_of(missed)];
	struct fetch_miss *last = &model->last_fetch_miss;
	uint64_t step = model_step_number(model, at);
	bool follows = model_follows_fetch_miss(model, line, rigging->line);
	unsigned uncounted = missed & ~(last->missed & -(unsigned)(follows & (step == last->step)));

	*last = (struct fetch_miss){ line, step, missed };
	misses_count(model, rigging, at, MODEL_TICKS, cost->fetch[follows]);
	misses_count(model, rigging, at, MODEL_FETCH_MISSES, uncounted & MISSED_FIRST);
	misses_count(model, rigging, at, MODEL_LAST_REFERENCES, uncounted & MISSED_FIRST);
	misses_count(model, rigging, at, MODEL_LAST_MISSES, !!(uncounted & MISSED_LAST));
}

/* The TLB is asked only about lines that the first level lacks. */
FOLDED unsigned misses_find_data(struct model *model, const struct rigging *rigging, uint64_t line)
{
	unsigned missed = find_line(model, rigging, line);

	if ((rigging->parts & PART_PAGES) && !lru_touch(&rigging->pages, line))
		missed |= MISSED_PAGE;
	return missed;
}

/* Running ahead hides the middle cache, unless a loop's chain goes through it. */
FOLDED void misses_wait_near(struct model *model, const struct rigging *rigging, struct spot at,
			     uint64_t line)
{
	uint64_t near = 2 * (uint64_t)rigging->line;
	bool scattered = line - model->last_data_miss + near > 2 * near;

	model->scattered_misses += scattered;
	model->last_data_miss = line;
	misses_count(model, rigging, at, MODEL_TICKS,
		     model->parameters->depths[IN_MIDDLE].spacing[scattered]);
}

/* For a line that has missed more than the first level. */
void misses_wait_far(struct model *model, struct spot at, uint64_t line, unsigned missed,
		     unsigned kind);

FOLDED void misses_count_access(struct model *model, const struct rigging *rigging, struct spot at,
				unsigned missed, bool loads)
{
	misses_count(model, rigging, at, loads ? MODEL_LOAD_MISSES : MODEL_STORE_MISSES, 1);
	misses_count(model, rigging, at, loads ? MODEL_LAST_LOADS : MODEL_LAST_STORES, 1);
	misses_count(model, rigging, at, MODEL_LAST_REFERENCES, 1);
	if (missed & MISSED_LAST) {
		misses_count(model, rigging, at,
			     loads ? MODEL_LAST_LOAD_MISSES : MODEL_LAST_STORE_MISSES, 1);
		misses_count(model, rigging, at, MODEL_LAST_MISSES, 1);
	}
	if ((missed & MISSED_PAGE) && loads)
		misses_count(model, rigging, at, MODEL_PAGE_MISSES, 1);
}
