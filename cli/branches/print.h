/* One snapshot, as text or as a line of JSON. */
#pragma once

#include "base/text.h"
#include "profile/tracker.h"

struct branch_snapshot {
	const char *trigger; /* as typed, or a signal's name */
	const struct thread *thread;
	bool is_emulated;
	const uint64_t *fault_address; /* of the instruction that a signal stopped, or NULL */
	size_t wasted;
	size_t count;
	const struct branch_entry *branches; /* newest first */
};

MUST_CHECK struct tally_error *print_snapshot_text(struct text *out, struct tracker *tracker,
						   const struct branch_snapshot *snapshot);
MUST_CHECK struct tally_error *print_snapshot_json(struct text *out, struct tracker *tracker,
						   const struct branch_snapshot *snapshot);
