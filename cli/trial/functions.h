/* Instructions by function, and which functions gained or lost them. */
#pragma once

#include "base/intern.h"

/*
 * Functions are known by name alone, so that two builds match wherever they are. Code without a
 * name goes under its file's, in brackets. All zeroes is empty.
 */
struct function_counts {
	struct intern names; /* printable */
	ARRAY(uint64_t) instructions;
	uint64_t samples; /* that the instructions were estimated from; 0 if they are exact */
};

struct function_change {
	const char *name; /* lives as long as the counts do */
	uint64_t before;
	uint64_t after;
};

struct function_changes {
	ARRAY(struct function_change) list;
	bool estimated;
};

MUST_CHECK struct tally_error *functions_add(struct function_counts *functions, const char *name,
					     uint64_t instructions);

/* Appends those that differ, the largest difference first. */
MUST_CHECK struct tally_error *functions_compare(const struct function_counts *before,
						 const struct function_counts *after,
						 struct function_changes *changes);

void functions_free(struct function_counts *functions);
