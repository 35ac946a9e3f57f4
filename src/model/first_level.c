#include "model/first_level.h"

enum {
	USUAL_WAYS = 8
};

size_t first_level_size(struct cache_shape shape)
{
	return shape.size / shape.line * (sizeof(struct resident) + sizeof(struct resident *));
}

void first_level_start(struct first_level *level, void *memory, struct cache_shape shape)
{
	uint32_t lines = shape.size / shape.line;

	level->spares = memory;
	level->ways = (void *)(level->spares + lines);
	level->set_mask = lines / shape.ways - 1;
	level->way_count = shape.ways;
	level->line_shift = (unsigned)__builtin_ctz(shape.line);
	level->line_mask = shape.line - 1;
	for (uint32_t i = 0; i < lines; i++)
		level->ways[i] = &level->spares[i];
}

static struct resident **set_of(const struct first_level *level, uint64_t address)
{
	return level->ways + (address >> level->line_shift & level->set_mask) * level->way_count;
}

static void move_to_spare(struct first_level *level, struct resident *home)
{
	struct resident **way = set_of(level, home->last_byte);

	while (*way != home)
		way++;
	*way = &level->spares[way - level->ways];
	**way = *home;
}

/* The way that has the line, or else the one that has gone unused for longest. */
static inline size_t choose_way(struct resident *const *set, size_t count, uint64_t last_byte)
{
	uint64_t oldest = UINT64_MAX;
	size_t chosen = 0;

#pragma GCC unroll 8
	for (size_t way = 0; way < count; way++) {
		uint64_t used_at = set[way]->used_at;

		if (__builtin_expect(set[way]->last_byte == last_byte, 0))
			return way;
		chosen = used_at < oldest ? way : chosen;
		oldest = MIN(oldest, used_at);
	}
	return chosen;
}

bool first_level_search(struct first_level *level, uint64_t address, uint64_t now)
{
	uint64_t last_byte = address | level->line_mask;
	struct resident *home = first_level_home(level, address), **set = set_of(level, address);
	size_t way = level->way_count == USUAL_WAYS ? choose_way(set, USUAL_WAYS, last_byte)
						    : choose_way(set, level->way_count, last_byte);
	bool hit = set[way]->last_byte == last_byte;

	set[way]->last_byte = 0;
	if (home->last_byte)
		move_to_spare(level, home);
	*home = (struct resident){ last_byte, now };
	set[way] = home;
	return hit;
}
