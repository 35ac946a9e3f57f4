/* Public option structs start with their size, so that they can grow. */
#pragma once

#include "base/error.h"

/*
 * Copies the caller's struct, of an older or newer release or NULL, into ours. Fields that the
 * caller lacks become zero; fields that we lack must be zero.
 */
MUST_CHECK struct tally_error *sized_copy(void *ours, size_t our_size, const void *theirs);
