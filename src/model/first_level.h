/*
 * An LRU cache whose hits take one comparison, whichever way they are in. Each way has the time of
 * its last use, and a table of hints remembers which way each line was last found in.
 */
#pragma once

#include "model/setup.h"

#define NO_LINE (UINT64_C(1) << 63)

enum {
	HINT_BITS = 14,
	HINT_COUNT = 1 << HINT_BITS,
	USUAL_WAYS = 8,
	WAY_LIMIT = 64,
};

struct way {
	uint64_t line; /* its first byte; or NO_LINE */
	uint64_t used_at;
};

/* Code that is given this as a constant is much shorter. */
struct first_shape {
	uint32_t set_mask;
	uint32_t way_count;
	unsigned line_shift;
	uint32_t line_mask;
	bool is_usual; /* it has USUAL_WAYS, and lines that share a hint share a set */
};

struct first_level {
	struct way *nowhere; /* it never has a line, and so stands for no hint */
	struct way *ways;
	struct first_shape shape;
	uint32_t hints[HINT_COUNT]; /* in bytes, from `nowhere` */
};

FOLDED struct first_shape first_shape_of(struct cache_shape shape)
{
	uint32_t sets = shape.size / shape.line / shape.ways;

	return (struct first_shape){ sets - 1, shape.ways, (unsigned)__builtin_ctz(shape.line),
				     shape.line - 1,
				     shape.ways == USUAL_WAYS && sets <= HINT_COUNT };
}

static inline size_t first_level_size(struct cache_shape shape)
{
	return shape.size / shape.line * sizeof(struct way);
}

/* The cache is zeroes. `ways` has first_level_size() bytes, and lies a little after `nowhere`. */
void first_level_start(struct first_level *level, struct way *nowhere, struct way *ways,
		       struct cache_shape shape);

/* Uses the line, whatever its hint says. */
bool first_level_search(struct first_level *level, uint64_t line, uint64_t now);

static inline size_t first_set_number(struct first_shape shape, uint64_t line)
{
	return line >> shape.line_shift & shape.set_mask;
}

static inline size_t first_hint_number(struct first_shape shape, uint64_t line)
{
	return (line >> shape.line_shift) % HINT_COUNT;
}

static inline struct way *first_level_hinted(const struct first_level *level, size_t hint)
{
	return (void *)((char *)level->nowhere + level->hints[hint]);
}

static inline void first_level_put(struct first_level *level, size_t hint, struct way *way,
				   struct way use)
{
	level->hints[hint] = (uint32_t)((char *)way - (char *)level->nowhere);
	*way = use;
}

/* Each time has its way below it, so that no branch is needed. Pairs are compared side by side. */
static inline struct way *oldest_of_usual(struct way *set)
{
	uint64_t times[USUAL_WAYS];

#pragma GCC unroll 8
	for (size_t way = 0; way < USUAL_WAYS; way++)
		times[way] = set[way].used_at * USUAL_WAYS + way;

	uint64_t low = MIN(MIN(times[0], times[1]), MIN(times[2], times[3]));
	uint64_t high = MIN(MIN(times[4], times[5]), MIN(times[6], times[7]));

	return &set[MIN(low, high) % USUAL_WAYS];
}

/*
 * Takes the line in, if the cache is usual and the hint alone shows that it is missing. Of the
 * lines that share a hint, it is to the newest. Once that has gone, so have the others.
 */
FOLDED bool first_level_misses_at_once(struct first_level *level, struct first_shape shape,
				       uint64_t line, uint64_t now)
{
	size_t hint = first_hint_number(shape, line);

	if (!first_hint_number(shape, first_level_hinted(level, hint)->line ^ line) ||
	    !shape.is_usual)
		return false;

	struct way *set = level->ways + first_set_number(shape, line) * USUAL_WAYS;

	first_level_put(level, hint, oldest_of_usual(set), (struct way){ line, now });
	return true;
}

/* Uses the line if it is in the way of its hint. Times start at 1, and rise with each use. */
static inline bool first_level_hits_at_once(struct first_level *level, uint64_t line, uint64_t now)
{
	struct way *way = first_level_hinted(level, first_hint_number(level->shape, line));

	if (way->line != line)
		return false;
	way->used_at = now;
	return true;
}

/* Uses it in any case. True on a hit. */
FOLDED bool first_level_touch(struct first_level *level, uint64_t line, uint64_t now)
{
	return first_level_hits_at_once(level, line, now) ||
	       (!first_level_misses_at_once(level, level->shape, line, now) &&
		first_level_search(level, line, now));
}
