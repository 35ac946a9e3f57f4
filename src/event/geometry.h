/* The shapes of the modelled caches as text, spelled as cachegrind spells them. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "model/setup.h"

/* "I1", "D1" or "LL". */
const char *cache_level_name(enum cache_level level);

/* SIZE,WAYS,LINE. The size is in bytes, or ends in K, M or G, each with or without B or iB. */
MUST_CHECK struct tally_error *cache_shape_parse(const char *text, enum cache_level level,
						 struct cache_shape *shape);

bool cache_shape_equal(struct cache_shape a, struct cache_shape b);

/* "--D1=32768,8,64" */
void cache_option_format(const struct model_setup *model, enum cache_level level, struct text *out);
