/* Misses in a model that has every part and the usual caches. It counts the same. */
#include "model/misses.h"

enum {
	LINE_SHIFT = 6,
	LINE = 1 << LINE_SHIFT,
	FIRST_SETS = 64,
	LAST_WAYS = 16,
	LAST_SETS = 8192,
	PAGE_SHIFT = 12,
	PAGE_WAYS = 8,
	PAGE_SETS = 256,
};

static bool has_shape(struct cache_shape shape, uint32_t sets, uint32_t ways, uint32_t line)
{
	return shape.size == sets * ways * line && shape.ways == ways && shape.line == line;
}

bool model_is_usual(const struct model_options *options)
{
	const struct cache_shape *shapes = options->setup.caches;

	return (options->parts & PART_TIME) && !options->modifies_as_store &&
	       has_shape(shapes[CACHE_I1], FIRST_SETS, USUAL_WAYS, LINE) &&
	       has_shape(shapes[CACHE_D1], FIRST_SETS, USUAL_WAYS, LINE) &&
	       has_shape(shapes[CACHE_LL], LAST_SETS, LAST_WAYS, LINE) &&
	       has_shape(model_parameters(options->setup.version)->pages, PAGE_SETS, PAGE_WAYS,
			 1 << PAGE_SHIFT);
}

FOLDED struct rigging usual_rigging(const struct model *model)
{
	return (struct rigging){ UINT_MAX,
				 first_shape_of((struct cache_shape){
					 FIRST_SETS * USUAL_WAYS * LINE, USUAL_WAYS, LINE }),
				 { model->last.lines, LAST_SETS - 1, LAST_WAYS, LINE_SHIFT },
				 { model->pages.lines, PAGE_SETS - 1, PAGE_WAYS, PAGE_SHIFT } };
}

void usual_fetch(struct model *model, struct spot at, uint64_t line)
{
	struct rigging rigging = usual_rigging(model);

	__builtin_prefetch(lru_newest(&rigging.last, line));
	if (first_level_misses_at_once(&model->code, rigging.first, line, model->next_use))
		misses_fetch(model, &rigging, at, line);
	else
		memory_fetch(model, at, line);
}

__attribute__((noinline, flatten)) static void take_line(struct model *model, struct spot at,
							 uint64_t line, unsigned kind)
{
	struct rigging rigging = usual_rigging(model);

	misses_take_access(model, &rigging, at, line, kind, kind & USE_LOADS);
}

/* Most misses change no other cache. With no listener, those make no call to save registers for. */
void usual_use(struct model *model, struct spot at, uint64_t address, unsigned reach, unsigned kind)
{
	struct rigging rigging = usual_rigging(model);
	uint64_t line = address - address % LINE;

	if (!memory_misses_at_once(model, rigging.first, address, reach)) {
		memory_use(model, at, address, reach, kind);
	} else if (model->told || !lru_is_newest(&rigging.last, line) ||
		   !is_in_middle(model, &rigging.last, line) ||
		   !misses_know_page(model, &rigging, line)) {
		take_line(model, at, line, kind);
	} else {
		misses_wait_near(model, &rigging, at, line);
		misses_count_access(model, at, MISSED_FIRST, kind & USE_LOADS);
	}
}
