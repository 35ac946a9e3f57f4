/*
 * An LRU cache whose hits take one comparison, whichever way they are in. A line that is used has
 * a home in one large table, with the time of that use; sets are searched only when it is not
 * there.
 */
#pragma once

#include "model/setup.h"

enum {
	HOME_COUNT = 4096
};

struct resident {
	uint64_t last_byte; /* of its line; or 0 */
	uint64_t used_at;
};

struct first_level {
	struct resident **ways; /* each is in `homes`, or is the spare of the same number */
	struct resident *spares;
	uint32_t set_mask;
	uint32_t way_count;
	unsigned line_shift;
	uint32_t line_mask;
	struct resident homes[HOME_COUNT];
};

size_t first_level_size(struct cache_shape shape);

/* The cache, and first_level_size() bytes of `memory`, are zeroes. */
void first_level_start(struct first_level *level, void *memory, struct cache_shape shape);

static inline struct resident *first_level_home(struct first_level *level, uint64_t address)
{
	return &level->homes[(address >> level->line_shift) % HOME_COUNT];
}

/* Uses the line of `address`, which is not at home. */
bool first_level_search(struct first_level *level, uint64_t address, uint64_t now);

/* Uses the line of `address`. True on a hit. Times start at 1, and rise with each use. */
static inline bool first_level_touch(struct first_level *level, uint64_t address, uint64_t now)
{
	struct resident *home = first_level_home(level, address);

	if (home->last_byte != (address | level->line_mask))
		return first_level_search(level, address, now);
	home->used_at = now;
	return true;
}
