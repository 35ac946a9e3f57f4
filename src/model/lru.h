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

/* Drops the lines from `start` up to `end`, which are at the starts of lines. */
static inline void lru_drop(const struct lru *level, uint64_t start, uint64_t end)
{
	uint64_t first = start >> level->line_shift, count = (end - start) >> level->line_shift;

	for (uint64_t i = 0; i < MIN(count, level->set_mask + UINT64_C(1)); i++) {
		uint64_t *set = lru_set(level, (first + i) << level->line_shift), *kept = set;

		for (uint64_t *way = set; way < set + level->ways && *way; way++) {
			uint64_t line = *way;

			*way = 0;
			if ((line >> LRU_NOTE_BITS) - 1 - first >= count)
				*kept++ = line;
		}
	}
}
