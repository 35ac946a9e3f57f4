/* All that was inlined in one function, and where it was called. All zeroes is empty. */
#pragma once

#include "base/array.h"
#include "symbol/symbol.h"

struct inlined_call {
	const char *name;
	struct source_line site;
	uint32_t caller; /* another call's number plus one, or 0 for the function itself */
};

struct inlined_span {
	uint64_t start, end; /* link addresses */
	uint32_t call;
};

struct inline_map {
	ARRAY(struct inlined_call) calls;
	ARRAY(struct inlined_span) spans; /* a caller's come before its callees' */
};

/* Fills an empty map for the function at `position`, in one pass over its debug data. */
MUST_CHECK struct tally_error *image_inline_map(struct image *image, uint64_t position,
						struct inline_map *map);
void inline_map_free(struct inline_map *map);
