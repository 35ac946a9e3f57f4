/* A cache that keeps each set in order of use. For the levels that only misses reach. */
#pragma once

#include "model/setup.h"

enum {
	LRU_NOTE_BITS = 20
};

struct lru {
	uint64_t *lines; /* each line's number plus one, above a note that is the caller's */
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

/* Its newest line comes first. */
static inline uint64_t *lru_set(const struct lru *level, uint64_t address)
{
	return level->lines + (address >> level->line_shift & level->set_mask) * level->ways;
}

/* True on a hit. Either way the line is now the newest of its set; a new one's note is 0. */
static inline bool lru_touch(const struct lru *level, uint64_t address)
{
	uint64_t wanted = ((address >> level->line_shift) + 1) << LRU_NOTE_BITS;
	uint64_t *set = lru_set(level, address), *end = set + level->ways, moving = *set;

	for (uint64_t *way = set + 1; (moving ^ wanted) >> LRU_NOTE_BITS; way++) {
		if (way == end || !moving) {
			*set = wanted;
			return false;
		}

		uint64_t older = *way;

		*way = moving;
		moving = older;
	}
	*set = moving;
	return true;
}
