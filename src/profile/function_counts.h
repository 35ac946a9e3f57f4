/* An event's counts by function, and which functions gained or lost. */
#pragma once

#include "base/arena.h"
#include "base/array.h"

struct function_count {
	const char *name; /* printable */
	uint64_t count;
};

/*
 * Functions are known by name alone, so that two builds match wherever they are. Code without a
 * name goes under its file's, in brackets. All zeroes is empty.
 */
struct function_counts {
	ARRAY(struct function_count) list; /* sorted by name, each name once */
	uint64_t samples; /* that the counts were estimated from; 0 if they are exact */
	struct arena names;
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

/* In any order. After the last, function_counts_settle() sorts them and joins namesakes. */
MUST_CHECK struct tally_error *function_counts_append(struct function_counts *functions,
						      const char *name, uint64_t count);
void function_counts_settle(struct function_counts *functions);

/* Appends those that differ, the largest difference first. */
MUST_CHECK struct tally_error *function_counts_compare(const struct function_counts *before,
						       const struct function_counts *after,
						       struct function_changes *changes);

void function_counts_free(struct function_counts *functions);
