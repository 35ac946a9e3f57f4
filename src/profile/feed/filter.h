/* Choosing samples by who ran where. */
#pragma once

#include "base/cpuset.h"
#include "base/intern.h"
#include "base/text.h"
#include "profile/track/threads.h"

/* Lists between commas, as typed after --comms, --pid, --tid and --cpu. NULL lets all through. */
struct filter_options {
	const char *comms, *pids, *tids, *cpus;
};

/* All zeroes lets all through. */
struct sample_filter {
	bool is_set;
	struct intern comms, pids, tids;
	cpuset cpus;
};

MUST_CHECK struct tally_error *filter_parse(struct sample_filter *filter,
					    const struct filter_options *options);
MUST_CHECK struct tally_error *filter_apply(const struct sample_filter *filter,
					    const struct record *sample,
					    const struct tracked_thread *thread, bool *is_wanted);

/* Appends " --pid 1 --cpu 0-3". */
void filter_describe(const struct filter_options *options, struct text *out);
void filter_free(struct sample_filter *filter);
