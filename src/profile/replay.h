/* Plays a recording back in time order, keeping a tracker and the totals up to date. */
#pragma once

#include "perfdata/reader.h"
#include "profile/order.h"
#include "profile/tracker.h"

struct event_totals {
	uint64_t samples, period;
};

struct replay_totals {
	uint64_t records[TOOL_RECORD_LIMIT]; /* by type */
	ARRAY(struct event_totals) events;   /* by index; may be shorter than the header's list */
	uint64_t lost_in_rings, lost_in_hardware;
	uint64_t lost_restated; /* perf ends a recording with the rings' losses again, by event */
	uint64_t branch_entries;
	uint64_t first_time, last_time; /* of the samples; 0 if they have none */
};

struct replay {
	struct perfdata *file;
	const struct perfdata_header *header;
	struct tracker *tracker;
	struct replay_totals totals;
	struct order order;

	struct perfdata_record current;
	size_t next_counter; /* of `current`, if that is a sample that read a group */
	struct intern counter_keys;
	ARRAY(uint64_t) counter_values;
	size_t build_ids_known;
	bool at_end;
};

/* `replay` is all zeroes, and must be closed even after a failure. */
MUST_CHECK struct tally_error *replay_open(struct replay *replay, const char *path,
					   const struct tracker_options *options);
void replay_close(struct replay *replay);

/*
 * Sets `record` to the kernel's next, valid until the next call, or to NULL at the end. A sample
 * that read a group comes once for each event that advanced, with the advance as its period.
 */
MUST_CHECK struct tally_error *replay_next(struct replay *replay,
					   const struct perfdata_record **record);

/* Records and samples that were lost, each counted once. */
uint64_t replay_lost(const struct replay *replay);

/* What uname called the recording's machine; this one if the recording does not say. */
const char *replay_machine(const struct replay *replay);
