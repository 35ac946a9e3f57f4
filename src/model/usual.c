/* Misses in a model that has every part and the usual caches. It counts the same. */
#include "model/memory.h"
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
				 model->told,
				 LINE,
				 { model->last.lines, LAST_SETS - 1, LAST_WAYS, LINE_SHIFT },
				 { model->pages.lines, PAGE_SETS - 1, PAGE_WAYS, PAGE_SHIFT } };
}

/* first_level_plainly_lacks() and first_level_fill(), with their shapes as constants. */
FOLDED bool fill(struct model *model, struct first_level *level, uint64_t line)
{
	uint32_t *hint = &level->hints[line / LINE % HINT_COUNT];
	const struct way *hinted = (void *)((char *)&model->nowhere + *hint);

	if (!((hinted->line ^ line) / LINE % HINT_COUNT))
		return false;

	struct way *way = oldest_of_usual(level->ways + line / LINE % FIRST_SETS * USUAL_WAYS);

	*hint = (uint32_t)((char *)way - (char *)&model->nowhere);
	*way = (struct way){ line, model->next_use };
	return true;
}

void usual_fetch(struct model *model, struct spot at, uint64_t line)
{
	struct rigging rigging = usual_rigging(model);

	__builtin_prefetch(lru_newest(&rigging.last, line));
	if (fill(model, &model->code, line))
		misses_fetch(model, &rigging, at, line);
	else
		memory_fetch(model, at, line);
}

__attribute__((noinline)) static void use_far(struct model *model, struct spot at, uint64_t line,
					      unsigned missed, unsigned kind)
{
	struct rigging rigging = usual_rigging(model);

	misses_wait_far(model, at, line, missed, kind);
	misses_count_access(model, &rigging, at, missed, kind & USE_LOADS);
}

void usual_use(struct model *model, struct spot at, uint64_t address, unsigned reach, unsigned kind)
{
	struct rigging rigging = usual_rigging(model);
	uint64_t line = address - address % LINE;

	__builtin_prefetch(lru_newest(&rigging.last, line));
	if (address % LINE + reach >= LINE || alias_covers(model->options.alias, address) ||
	    !fill(model, &model->data, line)) {
		memory_use(model, at, address, reach, kind);
		return;
	}

	unsigned missed = misses_find_data(model, &rigging, line);

	if (missed != MISSED_FIRST) {
		use_far(model, at, line, missed, kind);
		return;
	}
	misses_wait_near(model, &rigging, at, line);
	misses_count_access(model, &rigging, at, missed, kind & USE_LOADS);
}
