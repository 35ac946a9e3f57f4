/* Which model is meant. Modelled counts compare only if their setups are equal. */
#pragma once

#include "base/macros.h"

/* In bytes. */
struct cache_shape {
	uint32_t size;
	uint32_t ways;
	uint32_t line;
};

enum cache_level {
	CACHE_I1,
	CACHE_D1,
	CACHE_LL,
	CACHE_LEVEL_COUNT,
};

struct model_setup {
	uint32_t version;
	struct cache_shape caches[CACHE_LEVEL_COUNT];
};

enum {
	MODEL_NEWEST_VERSION = 1 /* every one from 1 up to it can be run */
};

/* The newest version, with the caches that every host gets by default. */
struct model_setup model_setup_usual(void);

/* NULL if a cache of this shape can be modelled at that level; or else the rule that it breaks. */
const char *cache_shape_fault(struct cache_shape shape, enum cache_level level);
