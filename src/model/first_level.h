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

struct first_level {
	struct way *nowhere; /* it never has a line, and so stands for no hint */
	struct way *ways;
	uint32_t set_mask;
	uint32_t way_count;
	unsigned line_shift;
	uint32_t line_mask;
	bool is_usual;              /* it has USUAL_WAYS, and lines that share a hint share a set */
	uint32_t hints[HINT_COUNT]; /* in bytes, from `nowhere` */
};

static inline size_t first_level_size(struct cache_shape shape)
{
	return shape.size / shape.line * sizeof(struct way);
}

/* The cache is zeroes. `ways` has first_level_size() bytes, and lies a little after `nowhere`. */
void first_level_start(struct first_level *level, struct way *nowhere, struct way *ways,
		       struct cache_shape shape);

/* Uses the line, whatever its hint says. */
bool first_level_search(struct first_level *level, uint64_t line, uint64_t now);

static inline struct way *first_level_set(const struct first_level *level, uint64_t line)
{
	return level->ways + (line >> level->line_shift & level->set_mask) * level->way_count;
}

static inline uint32_t *first_level_hint(struct first_level *level, uint64_t line)
{
	return &level->hints[(line >> level->line_shift) % HINT_COUNT];
}

static inline void first_level_put(struct first_level *level, struct way *way, uint64_t line,
				   uint64_t now)
{
	*first_level_hint(level, line) = (uint32_t)((char *)way - (char *)level->nowhere);
	*way = (struct way){ line, now };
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

static inline struct way *first_level_hinted(struct first_level *level, uint64_t line)
{
	return (void *)((char *)level->nowhere + *first_level_hint(level, line));
}

/*
 * Whether the cache is usual, and its hint alone shows that it lacks the line. Of the lines that
 * share a hint, it is to the newest. Once that has gone, so have the others.
 */
static inline bool first_level_plainly_lacks(struct first_level *level, uint64_t line)
{
	uint64_t found = first_level_hinted(level, line)->line;

	return ((found ^ line) >> level->line_shift) % HINT_COUNT && level->is_usual;
}

/* For such a line. */
static inline void first_level_fill(struct first_level *level, uint64_t line, uint64_t now)
{
	struct way *set = level->ways + (line >> level->line_shift & level->set_mask) * USUAL_WAYS;

	first_level_put(level, oldest_of_usual(set), line, now);
}

/* Uses the line if it is in the way of its hint. Times start at 1, and rise with each use. */
static inline bool first_level_hits_at_once(struct first_level *level, uint64_t line, uint64_t now)
{
	struct way *way = first_level_hinted(level, line);

	if (way->line != line)
		return false;
	way->used_at = now;
	return true;
}

/* Uses it in any case. True on a hit. */
FOLDED bool first_level_touch(struct first_level *level, uint64_t line, uint64_t now)
{
	if (first_level_hits_at_once(level, line, now))
		return true;
	if (!first_level_plainly_lacks(level, line))
		return first_level_search(level, line, now);
	first_level_fill(level, line, now);
	return false;
}
