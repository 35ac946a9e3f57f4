/* Stores each reading of a table of counts in perf.data. */
#pragma once

#include "count/result.h"
#include "perfdata/writer.h"
#include "target/count_table.h"

/* The caller sets the file, and the three members that say how the counts were shown. */
struct counts_writer {
	struct perfdata_writer *file; /* open, and not begun */
	enum aggregation aggregation;
	uint64_t interval_ms; /* 0 for one reading at the end */
	bool no_scale;

	struct text record;
	size_t place_count; /* 0 before the first reading */
};

/* The first reading puts the file in place, and the `final` one finishes it. */
MUST_CHECK struct tally_error *counts_writer_add(struct counts_writer *writer,
						 const struct count_table *table, bool final);

/* Closes the file too. Takes all zeroes. */
void counts_writer_close(struct counts_writer *writer);
