/* Where a function was written. */
#pragma once

#include "symbol/symbol.h"

/* Sets `file` to the source of the function at `position`, not of what it inlined; or to NULL. */
MUST_CHECK struct tally_error *image_declaring_file(struct image *image, uint64_t position,
						    const char **file);
