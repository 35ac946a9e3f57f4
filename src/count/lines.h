/* Which events are summed into which printed line. */
#pragma once

#include "event/event.h"

enum line_merging {
	MERGE_NOTHING,
	MERGE_UNCORE, /* the boxes that one name expanded to, but not the kinds of core */
	MERGE_ALL,
};

struct line_plan {
	const char *name;
	const struct tally_event *event; /* the first */
	size_t *members;                 /* indices of events */
	size_t count;
};

struct line_plans {
	ARRAY(struct line_plan) lines; /* in the order of their first events */
	struct arena arena;
};

MUST_CHECK struct tally_error *lines_plan(const struct tally_events *list,
					  enum line_merging merging, struct line_plans *plans);
void lines_free(struct line_plans *plans);
