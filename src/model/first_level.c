#include "model/first_level.h"

enum {
	USUAL_WAYS = 8,
	WAY_LIMIT = 64,
};

void first_level_start(struct first_level *level, void *memory, struct cache_shape shape)
{
	level->ways = memory;
	level->set_mask = shape.size / shape.line / shape.ways - 1;
	level->way_count = shape.ways;
	level->line_shift = (unsigned)__builtin_ctz(shape.line);
	level->line_mask = shape.line - 1;
	for (uint32_t i = 0; i < HINT_COUNT; i++)
		level->hints[i] = (i & level->set_mask) * shape.ways * (uint32_t)sizeof(struct way);
}

/* The way that has the line, or else the one that has gone unused for longest. */
static inline struct way *choose_way(struct way *set, size_t count, uint64_t last_byte)
{
	uint64_t oldest = UINT64_MAX;

#pragma GCC unroll 8
	for (size_t way = 0; way < count; way++) {
		if (__builtin_expect(set[way].last_byte == last_byte, 0))
			return &set[way];
		oldest = MIN(oldest, set[way].used_at * WAY_LIMIT + way);
	}
	return &set[oldest % WAY_LIMIT];
}

bool first_level_search(struct first_level *level, uint64_t address, uint64_t now)
{
	uint64_t last_byte = address | level->line_mask, line = address >> level->line_shift;
	struct way *set = level->ways + (line & level->set_mask) * level->way_count;
	struct way *way = level->way_count == USUAL_WAYS
				  ? choose_way(set, USUAL_WAYS, last_byte)
				  : choose_way(set, level->way_count, last_byte);
	bool hit = way->last_byte == last_byte;

	*way = (struct way){ last_byte, now };
	level->hints[line % HINT_COUNT] = (uint32_t)((char *)way - (char *)level->ways);
	return hit;
}
