#include "model/model.h"

#include "model/memory.h"

/* Hands out the memory after the struct, in whole lines of the host's cache. */
static void *take(char *memory, size_t *used, size_t size)
{
	size_t offset = roundup(*used, 64);

	*used = offset + size;
	return memory ? memory + offset : NULL;
}

/* With NULL, it only measures. */
static size_t lay_out(struct model *model, const struct model_options *options)
{
	const struct model_parameters *parameters = model_parameters(options->setup.version);
	const struct cache_shape *shapes = options->setup.caches;
	size_t used = sizeof(*model);
	void *code = take((char *)model, &used, first_level_size(shapes[CACHE_I1]));
	void *data = take((char *)model, &used, first_level_size(shapes[CACHE_D1]));
	void *pages = take((char *)model, &used, lru_size(parameters->pages));
	void *last = take((char *)model, &used,
			  options->parts & PART_LAST ? lru_size(shapes[CACHE_LL]) : 0);

	if (model) {
		first_level_start(&model->code, &model->nowhere, code, shapes[CACHE_I1]);
		first_level_start(&model->data, &model->nowhere, data, shapes[CACHE_D1]);
		model->pages = lru_in(pages, parameters->pages);
		model->last = lru_in(last, shapes[CACHE_LL]);
		model->parameters = parameters;
	}
	return used;
}

size_t model_size(const struct model_options *options)
{
	return lay_out(NULL, options);
}

struct model *model_start(void *memory, const struct model_options *options)
{
	struct model *model = memory;

	lay_out(model, options);
	model->options = *options;
	model->history.slots = options->slots;
	model->onward.routine = options->last_routine;
	model->next_use = 1;
	predictor_start(&model->predictor);
	model->told = options->listener ? options->listener->events : 0;
	model->is_usual = model_is_usual(options);
	model->has_backlog = model_wants_backlog(options);
	return model;
}

/* Only whole pages count, since many small files in /proc vary in length. */
uint64_t model_ticks_in_kernel(const struct model_options *options, struct kernel_work work)
{
	const struct model_parameters *parameters = model_parameters(options->setup.version);

	if (!(options->parts & PART_TIME))
		return 0;
	return parameters->kernel_jobs[work.job] +
	       work.bytes_copied / parameters->pages.line * parameters->page_copy;
}

static uint64_t change_fresh_pages(struct fresh_pages *pages,
				   const struct model_parameters *parameters,
				   struct page_change change)
{
	uint64_t start = change.start, end = change.end;

	switch (change.fate) {
	case PAGES_EMPTIED:
		fresh_pages_forget(pages, start, end);
		break;
	case PAGES_OF_FILE:
		fresh_pages_fill_most(pages, start, end, parameters->file_pages_per_fault);
		break;
	case PAGES_MOVED:
		fresh_pages_move(pages, change.origin, change.origin + (end - start), start);
		break;
	case PAGES_POPULATED:
		return fresh_pages_fill(pages, start, end) * parameters->page_populate;
	case PAGES_WRITTEN:
		return fresh_pages_fill(pages, start, end) * parameters->page_fault;
	}
	return 0;
}

uint64_t model_change_pages(const struct model_options *options, struct model *model,
			    struct page_change change)
{
	bool drops = model && (options->parts & PART_PAGES);

	if (drops && change.fate != PAGES_POPULATED && change.fate != PAGES_WRITTEN)
		lru_drop(&model->pages, change.start, change.end);
	if (drops && change.fate == PAGES_MOVED)
		lru_drop(&model->pages, change.origin, change.origin + (change.end - change.start));
	if (!(options->parts & PART_TIME))
		return 0;
	return change_fresh_pages(options->fresh_pages, model_parameters(options->setup.version),
				  change);
}

void model_forget_units(struct model *model)
{
	model->history.first_place = model->history.end_place;
}

struct occasion model_occasion(const struct model *model, struct spot at)
{
	struct moment moment = model_moment(model, at);

	return (struct occasion){ model->parameters, &model->history, moment,
				  model->progress + unit_progress(moment.unit, at.position),
				  model_clock(model) + moment_step(moment)->ticks_before };
}
