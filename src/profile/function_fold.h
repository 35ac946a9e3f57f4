/*
 * A run's events by function. `program` is its argv[0]: code without a name in that file goes
 * under "[program]", since two builds of it seldom have one name.
 */
#pragma once

#include "profile/function_counts.h"
#include "profile/profile.h"
#include "soft/host/soft.h"

/* What to fold samples into, for function_counts_estimate(). */
#define FUNCTION_PROFILE \
	((struct profile){ .depth = FOLD_OWN_FRAME, .frames.merges_unnamed = true })

/* `pmu` was opened with `profile` and `event`, and its command has ended. */
MUST_CHECK struct tally_error *function_counts_exact(struct function_counts *functions,
						     const char *program, struct soft_pmu *pmu,
						     enum soft_event event);

/* Samples give the shares, and `total`, what a counter read, the whole. It is 0 if unknown. */
MUST_CHECK struct tally_error *function_counts_estimate(struct function_counts *functions,
							const char *program,
							const struct profile *profile,
							uint64_t total);
