#include "model/first_level.h"

void first_level_start(struct first_level *level, struct way *nowhere, struct way *ways,
		       struct cache_shape shape)
{
	level->nowhere = nowhere;
	level->ways = ways;
	level->shape = first_shape_of(shape);
	*nowhere = (struct way){ NO_LINE };
	for (size_t i = 0; i < shape.size / shape.line; i++)
		ways[i] = *nowhere;
}

static struct way *oldest_way(struct way *set, size_t count)
{
	uint64_t oldest = UINT64_MAX;

	for (size_t way = 0; way < count; way++)
		oldest = MIN(oldest, set[way].used_at * WAY_LIMIT + way);
	return &set[oldest % WAY_LIMIT];
}

__attribute__((noinline)) bool first_level_search(struct first_level *level, uint64_t line,
						  uint64_t now)
{
	size_t count = level->shape.way_count;
	struct way *set = level->ways + first_set_number(level->shape, line) * count, *way = set;

	while (way < set + count && way->line != line)
		way++;

	bool hits = way < set + count;

	first_level_put(level, first_hint_number(level->shape, line),
			hits ? way : oldest_way(set, count), (struct way){ line, now });
	return hits;
}
