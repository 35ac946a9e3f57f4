#include "model/memory.h"

#include "model/misses.h"

FOLDED struct rigging rigging_of(const struct model *model, const struct first_level *first)
{
	return (struct rigging){ model->options.parts, first->shape, model->last, model->pages };
}

__attribute__((noinline)) void memory_fetch(struct model *model, struct spot at, uint64_t line)
{
	struct rigging rigging = rigging_of(model, &model->code);

	if (model->has_backlog)
		backlog_fetch(model, at, line);
	else if (!first_level_touch(&model->code, line, model->next_use++))
		misses_fetch(model, &rigging, at, line);
}

__attribute__((noinline)) void misses_tell_fetch(struct model *model, struct spot at,
						 unsigned missed, uint64_t ticks)
{
	model_tell(model, at, MODEL_TICKS, ticks);
	model_tell(model, at, MODEL_FETCH_MISSES, missed & MISSED_FIRST);
	model_tell(model, at, MODEL_LAST_REFERENCES, missed & MISSED_FIRST);
	model_tell(model, at, MODEL_LAST_MISSES, !!(missed & MISSED_LAST));
}

__attribute__((noinline)) void misses_tell_access(struct model *model, struct spot at,
						  unsigned missed, bool loads)
{
	model_tell(model, at, loads ? MODEL_LOAD_MISSES : MODEL_STORE_MISSES, 1);
	model_tell(model, at, loads ? MODEL_LAST_LOADS : MODEL_LAST_STORES, 1);
	model_tell(model, at, MODEL_LAST_REFERENCES, 1);
	if (missed & MISSED_LAST) {
		model_tell(model, at, loads ? MODEL_LAST_LOAD_MISSES : MODEL_LAST_STORE_MISSES, 1);
		model_tell(model, at, MODEL_LAST_MISSES, 1);
	}
	if ((missed & MISSED_PAGE) && loads)
		model_tell(model, at, MODEL_PAGE_MISSES, 1);
}

__attribute__((noinline)) static void use_lines(struct model *model, struct spot at,
						uint64_t address, unsigned reach, unsigned kind)
{
	struct rigging rigging = rigging_of(model, &model->data);
	uint64_t mask = model->data.shape.line_mask,
		 first = alias_apply(model->options.alias, address);
	unsigned missed = 0;

	if (kind == USE_HINTS) {
		streams_hint(&model->streams, first & ~mask);
		return;
	}
	for (uint64_t line = first & ~mask;; line += mask + 1) {
		if (!first_level_touch(&model->data, line, model->next_use++))
			missed |= misses_take_data(model, &rigging, at, line, kind);
		if (line == ((first + reach) & ~mask))
			break;
	}
	if (missed)
		misses_count_access(model, at, missed, model_misses_as_load(model, kind));
}

/* No line that is aliased is ever in a cache. A first line that hits may as well hit twice. */
__attribute__((noinline)) void memory_use(struct model *model, struct spot at, uint64_t address,
					  unsigned reach, unsigned kind)
{
	uint64_t mask = model->data.shape.line_mask;

	if (kind != USE_HINTS && reach <= mask &&
	    first_level_hits_at_once(&model->data, address & ~mask, model->next_use++) &&
	    first_level_hits_at_once(&model->data, (address + reach) & ~mask, model->next_use++))
		return;
	(model->has_backlog ? backlog_use : use_lines)(model, at, address, reach, kind);
}

void memory_use_missing(struct model *model, struct spot at, uint64_t address, unsigned reach,
			unsigned kind)
{
	struct rigging rigging = rigging_of(model, &model->data);
	uint64_t line = address & ~(uint64_t)rigging.first.line_mask;

	if (memory_misses_at_once(model, rigging.first, address, reach))
		misses_take_access(model, &rigging, at, line, kind,
				   model_misses_as_load(model, kind));
	else
		memory_use(model, at, address, reach, kind);
}
