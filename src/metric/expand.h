/* From a metric to one formula that names only events, for a given machine. */
#pragma once

#include "event/event.h"
#include "metric/catalog.h"
#include "metric/literal.h"

struct expand_options {
	struct catalog *catalog;
	struct tally_events *list; /* names are tried on it, and taken off again */
	struct literal_context literals;
	unsigned parameter; /* stands for ? in a name */
};

/*
 * Fills in an empty formula: other metrics are written out, literals become numbers, and a choice
 * that the machine decides loses its other half, so that no event is counted in vain.
 */
MUST_CHECK struct tally_error *metric_expand(const struct expand_options *options,
					     struct metric *metric, struct formula *expanded);

/* Vendors write formulas for raw counts, not for counts in their unit. Such a name starts so. */
#define RAW_MARK '='

/* Adds the events that a name in `metric` stands for. */
MUST_CHECK struct tally_error *metric_add_event(const struct metric *metric, const char *name,
						struct tally_events *list);
