/* The build ids of the files that a recording maps as code. All zeroes is none. */
#pragma once

#include <linux/perf_event.h>

#include "base/intern.h"
#include "base/text.h"
#include "symbol/build_id.h"

struct build_id_table {
	struct intern keys;
	ARRAY(struct build_id) ids;
};

struct noted_build_ids {
	struct build_id_table by_file; /* a path and an inode */
	struct build_id_table by_path; /* what `records` says */
	struct text records;
};

/*
 * Appends a build id record if `mapping`, an MMAP or MMAP2 record, is the first of its path. If the
 * path has stood for another build, as in another container, the id is put into `mapping` itself.
 */
MUST_CHECK struct tally_error *build_ids_note(struct noted_build_ids *ids, void *mapping,
					      size_t size);
void build_ids_free(struct noted_build_ids *ids);
