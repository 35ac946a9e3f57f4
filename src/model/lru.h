/* A cache that keeps each set in order of use. For the levels that only misses reach. */
#pragma once

#include "model/setup.h"

enum {
	LRU_NOTE_BITS = 20,
	LRU_NOTE_MASK = (1 << LRU_NOTE_BITS) - 1,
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

static inline size_t lru_set_of(const struct lru *level, uint64_t address)
{
	return address >> level->line_shift & level->set_mask;
}

/* Most hits are on a set's newest line. Those lie together, so as to stay in the host's caches. */
static inline uint64_t *lru_newest(const struct lru *level, uint64_t address)
{
	return level->lines + lru_set_of(level, address);
}

/* The set's other ways, newest first. */
static inline uint64_t *lru_older(const struct lru *level, uint64_t address)
{
	return level->lines + level->set_mask + 1 + lru_set_of(level, address) * (level->ways - 1);
}

/*
 * A large cache's older ways are seldom in the host's. This fetches the rest of the set's, and
 * those of the next sets, since programs tend to go on to the next lines. Unless it is folded in,
 * gcc takes it to do nothing.
 */
FOLDED void lru_expect_neighbours(const struct lru *level, uint64_t address)
{
	enum {
		HOST_LINE = 64,
		LINES_AHEAD = 5,
		FEW_SETS = 1024,
	};

	if (level->set_mask < FEW_SETS)
		return;
#pragma GCC unroll 8
	for (uintptr_t ahead = 1; ahead <= LINES_AHEAD; ahead++)
		__builtin_prefetch(
			(const void *)((uintptr_t)lru_older(level, address) + ahead * HOST_LINE));
}

/* As it lies in a way, with a note of 0. */
static inline uint64_t lru_line(const struct lru *level, uint64_t address)
{
	return ((address >> level->line_shift) + 1) << LRU_NOTE_BITS;
}

/* If so, a touch would change nothing. */
static inline bool lru_is_newest(const struct lru *level, uint64_t address)
{
	return !((*lru_newest(level, address) ^ lru_line(level, address)) >> LRU_NOTE_BITS);
}

/* True on a hit. Either way the line is now the newest of its set; a new one's note is 0. */
static inline bool lru_touch(const struct lru *level, uint64_t address)
{
	uint64_t wanted = lru_line(level, address), *older = lru_older(level, address);
	uint64_t *newest = lru_newest(level, address), moving = *newest;

	if (lru_is_newest(level, address))
		return true;
	lru_expect_neighbours(level, address);
#pragma GCC unroll 16
	for (size_t way = 0; way < level->ways - 1; way++) {
		uint64_t newer = moving;

		moving = older[way];
		older[way] = newer;
		if (moving - wanted < 1 << LRU_NOTE_BITS) {
			*newest = moving;
			return true;
		}
	}
	*newest = wanted;
	return false;
}

static inline uint64_t *lru_way(const struct lru *level, uint64_t address, size_t age)
{
	return age ? lru_older(level, address) + age - 1 : lru_newest(level, address);
}

/* Drops the lines from `start` up to `end`, which are at the starts of lines. */
static inline void lru_drop(const struct lru *level, uint64_t start, uint64_t end)
{
	uint64_t first = start >> level->line_shift, count = (end - start) >> level->line_shift;

	for (uint64_t i = 0; i < MIN(count, level->set_mask + UINT64_C(1)); i++) {
		uint64_t address = (first + i) << level->line_shift;

		for (size_t age = 0, kept = 0; age < level->ways; age++) {
			uint64_t line = *lru_way(level, address, age);

			*lru_way(level, address, age) = 0;
			if (line && (line >> LRU_NOTE_BITS) - 1 - first >= count)
				*lru_way(level, address, kept++) = line;
		}
	}
}
