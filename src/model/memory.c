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

static bool is_foreseen(struct model *model, struct moment at, uint64_t line)
{
	uint64_t size = model->data.shape.line_mask + 1U;
	bool strided = streams_see_stride(&model->streams, moment_pc(at), line, size,
					  model->parameters->longest_stride);

	return streams_see_row(&model->streams, line, size) | strided;
}

/* Nothing waits for a store, or for a line that was prefetched, unless they come too thick. */
static uint64_t far_miss_ticks(struct model *model, struct spot at, uint64_t line, unsigned missed,
			       bool loads)
{
	const struct model_parameters *parameters = model->parameters;
	const struct depth_cost *cost = &parameters->depths[depth_of(missed)];
	struct occasion now = model_occasion(model, at);
	bool streamed = is_foreseen(model, now.at, line), walks = missed & MISSED_PAGE;
	uint64_t wait =
		overlap_queue(&model->overlap, &now,
			      MAX(cost->spacing[!streamed], walks ? parameters->walk_spacing : 0U));

	now.clock += wait;
	if (loads && !streamed && !streams_were_hinted(&model->streams, line))
		wait += overlap_load(&model->overlap, &now, line,
				     cost->latency + (walks ? parameters->walk_latency : 0U));
	return wait;
}

__attribute__((noinline)) void misses_wait_far(struct model *model, struct spot at, uint64_t line,
					       unsigned missed, unsigned kind)
{
	model_count(model, at, MODEL_TICKS,
		    far_miss_ticks(model, at, line, missed, kind & USE_LOADS));
	model->last_data_miss = line;
	if ((missed & MISSED_PAGE) && fresh_pages_touch(model->options.fresh_pages, line))
		model_count_in_kernel(model, at, model->parameters->page_fault);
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
		misses_count_access(model, at, misses_take_data(model, &rigging, at, line, kind),
				    model_misses_as_load(model, kind));
	else
		memory_use(model, at, address, reach, kind);
}
