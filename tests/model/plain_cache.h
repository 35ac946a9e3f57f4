/* An LRU cache written as plainly as can be, for the models' to agree with. */
#pragma once

#include "model/setup.h"
#include "testing.h"

struct plain_cache {
	struct cache_shape shape;
	uint64_t now;
	struct plain_line {
		uint64_t number;
		uint64_t used_at; /* 0 if it is empty */
	} * lines;
};

static inline struct plain_cache plain_cache_of(struct cache_shape shape)
{
	struct plain_cache cache = { shape, 0,
				     calloc(shape.size / shape.line, sizeof(*cache.lines)) };

	assert_non_null(cache.lines);
	return cache;
}

static inline bool plain_cache_hits(struct plain_cache *cache, uint64_t address)
{
	uint64_t number = address / cache->shape.line;
	uint64_t sets = cache->shape.size / cache->shape.line / cache->shape.ways;
	struct plain_line *set = cache->lines + number % sets * cache->shape.ways, *oldest = set;

	for (struct plain_line *line = set; line < set + cache->shape.ways; line++) {
		if (line->used_at && line->number == number) {
			line->used_at = ++cache->now;
			return true;
		}
		if (line->used_at < oldest->used_at)
			oldest = line;
	}
	*oldest = (struct plain_line){ number, ++cache->now };
	return false;
}

/* Small, so that lines are soon pushed out. */
static inline struct cache_shape random_shape(uint64_t *seed, uint32_t most_sets)
{
	uint32_t ways = (uint32_t)(1 + random_below(seed, 12)), line = 16U << random_below(seed, 5);
	uint32_t sets = most_sets >> random_below(seed, (size_t)__builtin_ctz(most_sets) + 1);

	return (struct cache_shape){ sets * ways * line, ways, line };
}
