/* The order in which events are opened. */
#pragma once

#include "event/event.h"

enum topdown_role {
	TOPDOWN_SLOTS,
	TOPDOWN_METRIC,
	TOPDOWN_NONE
};

/* An event's place in that order. */
struct rank {
	size_t anchor;   /* events that belong together share it */
	const char *pmu; /* the PMU whose group it joins */
	size_t position; /* before this sort; distinct for every event */
	size_t index;    /* of the event in its list */
	enum topdown_role role;
	bool alone; /* it was written outside any group of several */
};

/*
 * For qsort(): by anchor, PMU, slots before the rest, position. Each is a property of one event,
 * never of the pair, which is what makes the order consistent.
 */
int rank_compare(const void *left, const void *right);

/* Fills in the rank of every event of a list, as written. */
void rank_events(const struct tally_events *list, struct rank *ranks);
