/*
 * An inherited event's samples hold each thread's own counts, but readers before perf 6.12 take
 * them for one series. This rewrites them as that: totals over all threads. All zeroes is empty.
 */
#pragma once

#include "base/intern.h"
#include "record/decode.h"

struct running_totals {
	struct intern keys;
	ARRAY(uint64_t) values;
};

/* `sample` was decoded from `bytes`, which are changed. */
MUST_CHECK struct tally_error *running_totals_apply(struct running_totals *totals,
						    const struct record *sample, uint8_t *bytes);
void running_totals_free(struct running_totals *totals);
