/* Reads a recording of counts, perf's or tally's, into a table round by round. */
#pragma once

#include "count/result.h"
#include "perfdata/counts.h"
#include "perfdata/reader.h"
#include "target/count_table.h"

struct pending_count {
	size_t event;
	struct stored_count stored;
};

/* All zeroes is closed. */
struct counts_reader {
	struct perfdata *file;

	/* Set by the first round. */
	struct tally_events *events;
	struct count_table table;
	uint64_t settings[SETTING_COUNT];
	bool on_cpus;

	stored_threads threads;
	ARRAY(struct pending_count) counts; /* of the round that is being read */
	ARRAY(size_t) place_of_cpu;         /* plus one */
	struct arena strings;
};

/* Reads the first round; it is an error if there is none. Close it even if this fails. */
MUST_CHECK struct tally_error *counts_reader_open(struct counts_reader *reader, const char *path);

/* Brings the table up to the next round; `found` is false at the end. */
MUST_CHECK struct tally_error *counts_reader_next(struct counts_reader *reader, bool *found);

/* Turns AGGREGATE_ALL into the recorded aggregation, and refuses one that cannot be shown. */
MUST_CHECK struct tally_error *counts_reader_aggregation(const struct counts_reader *reader,
							 enum aggregation *by);

void counts_reader_close(struct counts_reader *reader);
