/* Fitting the rings into the memory that the user may lock. */
#pragma once

#include "sample/channels.h"

#define RING_SIZE_LIMIT (UINT64_C(1) << 30)

/* Maps every ring, at `size` bytes (0 for the default) or, with a warning, as many as fit. */
MUST_CHECK struct tally_error *rings_map_within_budget(struct channels *channels, size_t size);
