/* A run's counts by function: of instructions, and of each gauge that has its own. */
#pragma once

#include "profile/function_counts.h"

/* All zeroes is empty. */
struct breakdown {
	struct function_counts instructions;
	ARRAY(struct function_counts) gauges; /* by a gauge's index; it may be shorter than they */
};

/* Empty for a gauge that has none. */
const struct function_counts *breakdown_of(const struct breakdown *breakdown, size_t gauge);

/* The same, to fill in. It stays in place until the next call. */
MUST_CHECK struct tally_error *breakdown_add(struct breakdown *breakdown, size_t gauge,
					     struct function_counts **functions);

void breakdown_free(struct breakdown *breakdown);
