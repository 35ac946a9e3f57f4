/* The build ids of the files that a recording maps as code. All zeroes is none. */
#pragma once

#include <linux/perf_event.h>

#include "base/intern.h"
#include "base/text.h"

struct noted_build_ids {
	struct intern paths;
	struct text records;
};

/*
 * Appends a build id record if `mapping`, an MMAP or MMAP2 record, is the first of its file. The
 * file is read at once, while it is likeliest to be the one that was mapped.
 */
MUST_CHECK struct tally_error *build_ids_note(struct noted_build_ids *ids,
					      const struct perf_event_header *mapping);
void build_ids_free(struct noted_build_ids *ids);
