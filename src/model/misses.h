/* Where a line that the first level lacks is found, and what is counted for it. */
#pragma once

#include "model/memory.h"
#include "model/miss_waits.h"

enum {
	MIDDLE_LINE = 64
};

/*
 * The middle cache is a queue for each line of a page, first in, first out. It needs no table of
 * its own: a line's note in the last level says when it joined its queue.
 */
static inline uint32_t *middle_fills(struct model *model, uint64_t address)
{
	return &model->middle_fills[address / MIDDLE_LINE % MIDDLE_QUEUES];
}

/* For the newest line of its set in the last level. */
FOLDED bool is_in_middle(struct model *model, const struct lru *last, uint64_t address)
{
	return ((*middle_fills(model, address) - *lru_newest(last, address)) & LRU_NOTE_MASK) <
	       model->parameters->middle_size / MIDDLE_LINE / MIDDLE_QUEUES;
}

FOLDED unsigned find_in_last(struct model *model, const struct lru *last, uint64_t address)
{
	bool in_last = lru_touch(last, address);

	if (in_last && is_in_middle(model, last, address))
		return 0;
	*lru_newest(last, address) =
		lru_line(last, address) | (++*middle_fills(model, address) & LRU_NOTE_MASK);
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
	while ((done += 1U << rigging->last.line_shift) <= rigging->first.line_mask);
	return missed;
}

/* In memory.c. For a listener, once these have been counted. */
void misses_tell_fetch(struct model *model, struct spot at, unsigned missed, uint64_t ticks);

FOLDED void misses_fetch(struct model *model, const struct rigging *rigging, struct spot at,
			 uint64_t line)
{
	unsigned missed = find_line(model, rigging, line);
	const struct depth_cost *cost = &model->parameters->depths[depth_of(missed)];
	struct fetch_miss *last = &model->last_fetch_miss;
	uint64_t step = model_step_number(model, at);
	bool follows = model_follows_fetch_miss(model, line, rigging->first.line_mask + 1);
	unsigned uncounted = missed & ~(last->missed & -(unsigned)(follows & (step == last->step)));

	*last = (struct fetch_miss){ line, step, missed };
	model->counts[MODEL_TICKS] += cost->fetch[follows];
	model->counts[MODEL_FETCH_MISSES] += uncounted & MISSED_FIRST;
	model->counts[MODEL_LAST_MISSES] += !!(uncounted & MISSED_LAST);
	if (model->told)
		misses_tell_fetch(model, at, uncounted, cost->fetch[follows]);
}

/* For a line of data that the first level lacked. The TLB is asked about no others. */
FOLDED unsigned misses_take_data(struct model *model, const struct rigging *rigging, struct spot at,
				 uint64_t line, unsigned kind)
{
	unsigned missed = find_line(model, rigging, line);

	if ((rigging->parts & PART_PAGES) && !lru_touch(&rigging->pages, line))
		missed |= MISSED_PAGE;
	if (!(rigging->parts & PART_TIME))
		return missed;
	if (missed == MISSED_FIRST)
		misses_wait_near(model, rigging, at, line);
	else
		misses_wait_far(model, rigging, at, line, missed, kind);
	misses_wait_for_page(model, rigging, at, line);
	return missed;
}

/* As misses_tell_fetch(). */
void misses_tell_access(struct model *model, struct spot at, unsigned missed, bool loads);

FOLDED void misses_count_access(struct model *model, struct spot at, unsigned missed, bool loads)
{
	bool misses_last = missed & MISSED_LAST;

	model->counts[loads ? MODEL_LOAD_MISSES : MODEL_STORE_MISSES]++;
	model->counts[loads ? MODEL_LAST_LOAD_MISSES : MODEL_LAST_STORE_MISSES] += misses_last;
	model->counts[MODEL_LAST_MISSES] += misses_last;
	model->counts[MODEL_PAGE_MISSES] += loads & !!(missed & MISSED_PAGE);
	if (model->told)
		misses_tell_access(model, at, missed, loads);
}

/* For an access that lies in that one line. */
FOLDED void misses_take_access(struct model *model, const struct rigging *rigging, struct spot at,
			       uint64_t line, unsigned kind, bool as_load)
{
	misses_count_access(model, at, misses_take_data(model, rigging, at, line, kind), as_load);
}
