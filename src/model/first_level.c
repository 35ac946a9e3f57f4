#include "model/first_level.h"

enum {
	WAY_BITS = 6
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

bool first_level_search(struct first_level *level, uint64_t address, uint64_t now)
{
	uint64_t last_byte = address | ((1U << level->line_shift) - 1), oldest = UINT64_MAX;
	struct resident *home = &level->homes[(address >> level->line_shift) % HOME_COUNT];
	struct resident **set = set_of(level, address);
	size_t way = 0;

	for (; way < level->way_count && set[way]->last_byte != last_byte; way++)
		oldest = MIN(oldest, set[way]->used_at << WAY_BITS | way);

	bool hit = way < level->way_count;

	if (!hit)
		way = oldest % (1 << WAY_BITS);
	set[way]->last_byte = 0;
	if (home->last_byte)
		move_to_spare(level, home);
	*home = (struct resident){ last_byte, now };
	set[way] = home;
	return hit;
}
