#include "model/first_level.h"

void first_level_start(struct first_level *level, struct way *nowhere, struct way *ways,
		       struct cache_shape shape)
{
	level->nowhere = nowhere;
	level->ways = ways;
	level->set_mask = shape.size / shape.line / shape.ways - 1;
	level->way_count = shape.ways;
	level->line_shift = (unsigned)__builtin_ctz(shape.line);
	level->line_mask = shape.line - 1;
	level->is_usual = shape.ways == USUAL_WAYS && level->set_mask < HINT_COUNT;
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
	struct way *set = first_level_set(level, line);

	for (struct way *way = set; way < set + level->way_count; way++) {
		if (way->line == line) {
			first_level_put(level, way, line, now);
			return true;
		}
	}
	first_level_put(level, oldest_way(set, level->way_count), line, now);
	return false;
}
