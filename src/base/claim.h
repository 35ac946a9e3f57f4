/* One writer for a path: of two processes that claim the same one, the second is refused. */
#pragma once

#include "base/text.h"

/* All zeroes holds nothing. */
struct claim {
	struct text path;   /* behind any symbolic links; the file need not exist */
	struct text folder; /* that holds it */
	bool is_locked;
	int lock;
};

/*
 * Holds `name` until claim_release() or the end of the process, and leaves nothing on disk. Where
 * the folder takes no locks, every claim succeeds. Release it even if this fails.
 */
MUST_CHECK struct tally_error *claim_take(struct claim *claim, const char *name);

/* Only finds the path and the folder. */
MUST_CHECK struct tally_error *claim_resolve(struct claim *claim, const char *name);

void claim_release(struct claim *claim);
