/*
 * A sample's call chain as points, from frame pointers, the branch record or a copy of the stack.
 */
#pragma once

#include "profile/track/tracker.h"

/* The sampled function first, then its callers. */
typedef ARRAY(const struct code_point *) call_chain;

/* Whether samples of this event have one. */
bool event_has_chains(const struct perf_event_attr *attr);

/*
 * Sets `chain`, which is empty for a sample without one. `machine` is what uname called the
 * recording's architecture; with NULL, or one that tally does not know, no stack is unwound.
 */
MUST_CHECK struct tally_error *chain_resolve(struct tracker *tracker,
					     const struct perf_event_attr *attr,
					     const struct record *record, const char *machine,
					     call_chain *chain);
