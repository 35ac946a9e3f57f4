/* Laying a model out in its memory. */
#include "model/model.h"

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
	void *middle = take((char *)model, &used, lru_size(parameters->middle));
	void *last = take((char *)model, &used,
			  options->parts & PART_LAST ? lru_size(shapes[CACHE_LL]) : 0);

	if (model) {
		first_level_start(&model->code, code, shapes[CACHE_I1]);
		first_level_start(&model->data, data, shapes[CACHE_D1]);
		model->pages = lru_in(pages, parameters->pages);
		model->middle = lru_in(middle, parameters->middle);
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
	model->history.units = options->units;
	return model;
}

void model_forget_units(struct model *model)
{
	model->history.kept = 0;
	model->history.piece_place++;
}
