/* A cache that keeps each set in order of use. For the levels that only misses reach. */
#pragma once

#include "model/setup.h"

struct lru {
	uint64_t *lines; /* each line's number plus one */
	uint32_t set_mask;
	uint32_t ways;
	unsigned line_shift;
};

static inline size_t lru_size(struct cache_shape shape)
{
	return shape.size / shape.line * sizeof(uint64_t);
}

/* `memory` is lru_size() bytes of zeroes. */
static inline struct lru lru_in(void *memory, struct cache_shape shape)
{
	return (struct lru){ memory, shape.size / shape.line / shape.ways - 1, shape.ways,
			     (unsigned)__builtin_ctz(shape.line) };
}

static inline uint64_t *lru_set(const struct lru *level, uint64_t address)
{
	return level->lines + (address >> level->line_shift & level->set_mask) * level->ways;
}

/* True on a hit. Either way the line is now the newest of its set. */
static inline bool lru_touch(const struct lru *level, uint64_t address)
{
	uint64_t wanted = (address >> level->line_shift) + 1, newer = wanted;
	uint64_t *way = lru_set(level, address), *end = way + level->ways;

	do {
		uint64_t older = *way;

		*way = newer;
		if (older == wanted)
			return true;
		newer = older;
	} while (++way < end);
	return false;
}
