/* What the code for misses is told of the caches, and what it finds in them. */
#pragma once

#include "model/model.h"

/* What one access has missed. It counts once at each level, even if it lies in two lines. */
enum shortfall {
	MISSED_FIRST = 1 << 0,
	MISSED_MIDDLE = 1 << 1,
	MISSED_LAST = 1 << 2,
	MISSED_PAGE = 1 << 3,
};

/* How a model is set up. For the usual one these are constants, which halves a miss's code. */
struct rigging {
	unsigned parts;
	struct first_shape first;
	struct lru last, pages;
};

static inline enum depth depth_of(unsigned missed)
{
	return missed & MISSED_LAST ? IN_MEMORY : missed & MISSED_MIDDLE ? IN_LAST : IN_MIDDLE;
}
