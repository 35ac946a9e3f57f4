/* The sources of counts besides the kernel. */
#pragma once

#include "count/session.h"

/* duration_time, user_time and system_time. Options without a target mean the caller. */
MUST_CHECK struct tally_error *tool_source_new(struct count_table *table,
					       const struct session_options *options,
					       const struct workload *workload,
					       struct source **source);

enum soft_places {
	SOFT_AT_FIRST_PLACE,
	SOFT_FIRST_THREAD_ONLY,
	SOFT_PLACE_PER_THREAD,
};

/* The software PMU. Sets the exec function that starts a command under it. */
MUST_CHECK struct tally_error *soft_source_new(struct count_table *table, enum soft_places places,
					       bool aslr, struct workload_options *launch,
					       struct source **source);
