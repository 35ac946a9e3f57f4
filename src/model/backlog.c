#include "model/memory.h"

static inline void put_off(struct model *model, struct spot at, uint64_t line, enum miss_kind kind,
			   bool is_first)
{
	struct miss miss = { line, (uint32_t)*at.entry, (uint8_t)at.position, kind, is_first };

	if (backlog_add(&model->backlog, &model->last, miss))
		model->options.listener->is_behind(model, at.entry);
}

static inline enum miss_kind kind_of_miss(const struct model *model, unsigned use)
{
	return model_misses_as_load(model, use) ? MISS_OF_LOAD : MISS_OF_STORE;
}

void backlog_fetch(struct model *model, struct spot at, uint64_t line)
{
	if (first_level_touch(&model->code, line, model->next_use++))
		return;

	uint64_t step = model_step_number(model, at);
	bool goes_on = model_follows_fetch_miss(model, line, model->code.shape.line_mask + 1) &
		       (step == model->last_fetch_miss.step);

	model->last_fetch_miss.line = line;
	model->last_fetch_miss.step = step;
	put_off(model, at, line, MISS_OF_FETCH, !goes_on);
}

__attribute__((noinline)) void backlog_use(struct model *model, struct spot at, uint64_t address,
					   unsigned reach, unsigned kind)
{
	uint64_t mask = model->data.shape.line_mask,
		 first = alias_apply(model->options.alias, address);
	uint64_t last = (first + reach) & ~mask;
	bool missed = false;

	for (uint64_t line = first & ~mask;; line += mask + 1) {
		if (!first_level_touch(&model->data, line, model->next_use++)) {
			put_off(model, at, line, kind_of_miss(model, kind), !missed);
			missed = true;
		}
		if (line == last)
			break;
	}
}

/* It calls nothing but in the end, and so has few registers to save. */
void backlog_use_missing(struct model *model, struct spot at, uint64_t address, unsigned reach,
			 unsigned kind)
{
	if (memory_misses_at_once(model, model->data.shape, address, reach))
		put_off(model, at, address & ~(uint64_t)model->data.shape.line_mask,
			kind_of_miss(model, kind), true);
	else
		backlog_use(model, at, address, reach, kind);
}

static inline bool misses_last(const struct lru *last, uint64_t line, uint64_t line_mask)
{
	bool hits = lru_touch(last, line);

	for (uint64_t done = 0; (done += 1U << last->line_shift) <= line_mask;)
		hits &= lru_touch(last, line + done);
	return !hits;
}

uint64_t model_take_backlog(struct model *model)
{
	const uint32_t masks[MISS_KIND_COUNT] = { model->code.shape.line_mask,
						  model->data.shape.line_mask,
						  model->data.shape.line_mask };
	const struct lru last = model->last;
	struct backlog *backlog = &model->backlog;
	uint64_t odometer = backlog->odometer;
	bool has_missed = backlog->has_missed_last;

	for (struct miss *miss = backlog->misses; miss < backlog->misses + backlog_count(odometer);
	     miss++) {
		bool is_counted = has_missed & !miss->is_first;

		miss->is_last = misses_last(&last, miss->line, masks[miss->kind]) & !is_counted;
		has_missed = is_counted | miss->is_last;
	}
	backlog->has_missed_last = has_missed;
	backlog->odometer = 0;
	return odometer;
}
