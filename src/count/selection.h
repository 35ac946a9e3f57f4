/* Which events a count takes: those asked for, perf's defaults, and those that metrics need. */
#pragma once

#include "launch/choose.h"
#include "metric/metric.h"
#include "target/target.h"

#define TOPDOWN_LEVEL_UNSET UINT64_MAX

/* An event string, and the filter for its tracepoints. */
struct event_request {
	const char *text;
	const char *filter;
	bool from_pfm;
};

struct event_selection {
	ARRAY(struct event_request) events;
	string_list metrics, formulas, cgroups;
	const char *each_cgroup;
	const char *cputype;
	unsigned detail; /* how many sets of cache events to add */
	uint64_t topdown_level;
	bool topdown, no_events, one_group, all_user, all_kernel;
};

/* Whether it names no events or metrics, so that perf's default events are counted. */
bool selection_uses_defaults(const struct event_selection *selection);

/* Makes the list to count on `target`, and its metrics. The caller frees those even on failure. */
MUST_CHECK struct tally_error *selection_build(const struct event_selection *selection,
					       struct tally_machine *machine, enum source_mode mode,
					       const struct target *target,
					       struct metric_set **metrics,
					       struct tally_events **events);
void selection_free(struct event_selection *selection);
