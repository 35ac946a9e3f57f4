/* What the tracker's own files share. */
#pragma once

#include "profile/track/index.h"
#include "profile/track/tracker.h"

enum {
	POINT_CACHE_BITS = 13
};

struct cached_point {
	uint64_t address, context;
	const struct code_point *point;
};

struct tracker {
	struct dso_table dsos;
	struct thread_table threads;
	struct tracked_process kernel;
	struct dso *kernel_dso;
	bool wants_inlines;
	struct index point_index;
	ARRAY(struct code_point *) point_blocks;
	struct arena arena;
	struct cached_point cache[1 << POINT_CACHE_BITS]; /* keyed by versions, so never flushed */
};

/* For a point that tracker_place() has set. */
MUST_CHECK struct tally_error *tracker_name(struct tracker *tracker, struct code_point *point);
