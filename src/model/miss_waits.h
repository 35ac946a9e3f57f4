/* How long the program waits for a line of data that the first level lacks. */
#pragma once

#include "model/rigging.h"

/* Running ahead hides the middle cache, unless a loop's chain goes through it. */
FOLDED void misses_wait_near(struct model *model, const struct rigging *rigging, struct spot at,
			     uint64_t line)
{
	bool scattered = !streams_see_near(&model->streams, line, rigging->first.line_mask + 1U);

	model->scattered_misses += scattered;
	model_count(model, at, MODEL_TICKS,
		    model->parameters->depths[IN_MIDDLE].spacing[scattered]);
}

FOLDED bool is_foreseen(struct model *model, struct moment at, uint64_t line, uint64_t size)
{
	bool strided = streams_see_stride(&model->streams, moment_pc(at), line, size,
					  model->parameters->longest_stride);

	return streams_see_row(&model->streams, line, size) | strided;
}

/* Nothing waits for a store, or for a line that was prefetched, unless they come too thick. */
FOLDED uint64_t far_miss_ticks(struct model *model, const struct rigging *rigging, struct spot at,
			       uint64_t line, unsigned missed, bool loads)
{
	const struct model_parameters *parameters = model->parameters;
	const struct depth_cost *cost = &parameters->depths[depth_of(missed)];
	struct occasion now = model_occasion(model, at);
	uint64_t size = rigging->first.line_mask + 1U;
	bool streamed = is_foreseen(model, now.at, line, size), walks = missed & MISSED_PAGE;
	uint64_t wait =
		overlap_queue(&model->overlap, &now,
			      MAX(cost->spacing[!streamed], walks ? parameters->walk_spacing : 0U));

	now.clock += wait;
	if (loads && !streamed && !streams_were_hinted(&model->streams, line))
		wait += overlap_load(&model->overlap, &now, (struct line){ line, size },
				     cost->latency + (walks ? parameters->walk_latency : 0U));
	return wait;
}

/* For a line that has missed more than the first level. */
FOLDED void misses_wait_far(struct model *model, const struct rigging *rigging, struct spot at,
			    uint64_t line, unsigned missed, unsigned kind)
{
	model_count(model, at, MODEL_TICKS,
		    far_miss_ticks(model, rigging, at, line, missed, kind & USE_LOADS));
	streams_see_near(&model->streams, line, rigging->first.line_mask + 1U);
}

/* Whether the page is the newest of its set in the TLB, and known not to be fresh. */
FOLDED bool misses_know_page(const struct model *model, const struct rigging *rigging,
			     uint64_t line)
{
	return *lru_newest(&rigging->pages, line) ==
	       (lru_line(&rigging->pages, line) | model->page_note);
}

/* A hit in the TLB proves nothing in itself, since another thread may have mapped the page anew. */
FOLDED void misses_wait_for_page(struct model *model, const struct rigging *rigging, struct spot at,
				 uint64_t line)
{
	if (misses_know_page(model, rigging, line))
		return;
	*lru_newest(&rigging->pages, line) = lru_line(&rigging->pages, line) | model->page_note;
	if (fresh_pages_touch(model->options.fresh_pages, line))
		model_count_in_kernel(model, at, model->parameters->page_fault);
}
