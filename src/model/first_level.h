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
	struct resident homes[HOME_COUNT];
};

size_t first_level_size(struct cache_shape shape);

/* The cache, and first_level_size() bytes of `memory`, are zeroes. */
void first_level_start(struct first_level *level, void *memory, struct cache_shape shape);

/*
 * Uses the bytes from `first` to `last` if they are in one line, and that is at home. False proves
 * nothing. Times start at 1, and rise with each use. `line_shift` is the cache's, as a constant.
 */
static inline bool first_level_hits(struct first_level *level, unsigned line_shift, uint64_t first,
				    uint64_t last, uint64_t now)
{
	struct resident *home = &level->homes[(first >> line_shift) % HOME_COUNT];

	if (__builtin_expect(home->last_byte != (last | ((1U << line_shift) - 1)), 0))
		return false;
	home->used_at = now;
	return true;
}

/* Uses the line of `address`, which is not at home. True on a hit. */
bool first_level_search(struct first_level *level, uint64_t address, uint64_t now);

static inline bool first_level_touch(struct first_level *level, uint64_t address, uint64_t now)
{
	return first_level_hits(level, level->line_shift, address, address, now) ||
	       first_level_search(level, address, now);
}
