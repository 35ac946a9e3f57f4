/* Where an image's functions lie, named or not: for telling a jump between two from one within. */
#pragma once

#include "base/array.h"
#include "symbol/symbol.h"

struct function_range {
	uint64_t start; /* positions */
	uint64_t end;
	bool is_stub; /* it is in a PLT */
};

typedef ARRAY(struct function_range) function_ranges;

/*
 * Fills an empty array, in order and without overlaps. Within a range image_symbol_at() gives one
 * answer, and a symbol's range starts where it does; if another lies inside it, the rest is one
 * more range. What no symbol covers is divided by the unwinding table; what that lacks too is in no
 * range. Nothing is demangled.
 */
MUST_CHECK struct tally_error *image_function_ranges(struct image *image, function_ranges *ranges);
