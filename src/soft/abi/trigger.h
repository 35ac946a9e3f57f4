/* A place in a file where the translator is to take a snapshot of the last branches. */
#pragma once

#include "base/macros.h"

enum {
	SOFT_DEPTH_LIMIT = 4096,
	SOFT_TRIGGER_LIMIT = 256, /* in one file */
};

struct soft_trigger {
	uint64_t offset; /* of the function's first instruction, in its file */
	uint64_t size;   /* 0 if unknown; a jump from inside the function is no entry */
	uint32_t tag;    /* the caller's own; comes back in the snapshot */
	bool at_return;  /* fires as the function returns to its caller, after a tail call too */
};
