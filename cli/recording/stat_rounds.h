/* Reads a recording of counts, perf's or tally's, into a table round by round. */
#pragma once

#include "perfdata/reader.h"
#include "recording/stat_format.h"

struct stored_count {
	size_t event;
	int32_t cpu;
	uint32_t thread;
	struct cell cell;
};

/* All zeroes but `file` is ready to read. */
struct stat_rounds {
	struct perfdata *file;

	/* Set by the first round. */
	struct tally_events *events;
	struct count_table table;
	uint64_t settings[SETTING_COUNT];
	bool on_cpus;

	ARRAY(struct place) threads;
	ARRAY(struct stored_count) counts; /* of the round that is being read */
	ARRAY(size_t) place_of_cpu;        /* plus one */
	struct arena strings;
};

/* Brings the table up to the next round; `found` is false at the end. */
MUST_CHECK struct tally_error *stat_rounds_next(struct stat_rounds *rounds, bool *found);
void stat_rounds_close(struct stat_rounds *rounds);
