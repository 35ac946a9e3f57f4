/* Why the kernel refused an event, in words, with the remedy. */
#pragma once

#include <errno.h>

#include "kernel/rights.h"

/* Causes that tally finds itself, as errnos that perf_event_open(2) never gives. */
enum {
	PERF_BAD_FILTER = EILSEQ,
	PERF_GROUP_TOO_LARGE = EMLINK, /* it opens alone, but not in its group */
	PERF_ONLY_IN_KERNEL = EDOM,    /* only user space may be counted, where it reads 0 */
};

/*
 * The kind is TALLY_ERROR_UNSUPPORTED or TALLY_ERROR_PERMISSION if other events may still open,
 * and something else if there is no point in going on. The message does not name the event, so
 * that events with one cause can share it.
 */
RETURNS_ERROR struct tally_error *perf_refusal(const struct tally_event *event,
					       struct perf_scope scope, int code);

/* Whether something answers perf_event_open(2) in the kernel's place. */
bool perf_open_is_filtered(void);
