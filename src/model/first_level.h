/*
 * An LRU cache whose hits take one comparison, whichever way they are in. Each way has the time of
 * its last use, and a table of hints remembers which way each line was last found in.
 * A hint is always to a way of the line's own set, so never to where the next line is, unless there
 * is only one set.
 */
#pragma once

#include "model/setup.h"

enum {
	HINT_COUNT = 4096
};

struct way {
	uint64_t last_byte; /* of its line; or 0 */
	uint64_t used_at;
};

struct first_level {
	struct way *ways;
	uint32_t set_mask;
	uint32_t way_count;
	unsigned line_shift;
	uint32_t line_mask;
	uint32_t hints[HINT_COUNT]; /* in bytes, from `ways` */
};

static inline size_t first_level_size(struct cache_shape shape)
{
	return shape.size / shape.line * sizeof(struct way);
}

/* The cache, and first_level_size() bytes of `memory`, are zeroes. */
void first_level_start(struct first_level *level, void *memory, struct cache_shape shape);

/* Uses the line of `address`, whatever its hint says. */
bool first_level_search(struct first_level *level, uint64_t address, uint64_t now);

/* Uses the line of `address`. True on a hit. Times start at 1, and rise with each use. */
static inline bool first_level_touch(struct first_level *level, uint64_t address, uint64_t now)
{
	struct way *way = (void *)((char *)level->ways +
				   level->hints[(address >> level->line_shift) % HINT_COUNT]);

	if (way->last_byte != (address | level->line_mask))
		return first_level_search(level, address, now);
	way->used_at = now;
	return true;
}
