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

struct shape_spelling {
	char text[3 * sizeof("4294967295")];
};

/* "32768,8,64" */
struct shape_spelling cache_shape_spell(struct cache_shape shape);

/* Appends " --D1=32768,8,64" and the like: for each cache, or for those that `other` has otherwise.
 */
void cache_options_format(const struct model_setup *model, const struct model_setup *other,
			  struct text *out);
