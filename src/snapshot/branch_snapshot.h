/* A thread's last taken branches at one moment, and what their addresses meant then. */
#pragma once

#include "profile/track/tracker.h"

struct branch_snapshot {
	const char *trigger; /* as typed, or a signal's name */
	const struct tracked_thread *thread;
	struct tracker *tracker;
	bool is_emulated;
	bool may_be_stale;
	const uint64_t *fault_address; /* of the instruction that a signal stopped, or NULL */
	size_t wasted;
	size_t count;
	const struct branch_entry *branches; /* newest first */
};

/* One end of a branch. */
struct branch_end {
	const struct code_point *place;
	struct source_line line;
};

MUST_CHECK struct tally_error *branch_snapshot_locate(const struct branch_snapshot *snapshot,
						      uint64_t address, struct branch_end *end);
