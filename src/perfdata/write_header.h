/* What comes before and after the records: in a file, and in a pipe. */
#pragma once

#include "perfdata/write_features.h"

struct file_layout {
	uint64_t attrs_offset, attrs_size;
	uint64_t data_offset, data_size;
};

/* The header, the events' ids and their attributes. Sets `layout`. */
void put_file_start(struct text *out, const written_events *events, struct file_layout *layout);

/*
 * The header alone. NULL `features` marks a recording that is still being written: its obsolete
 * section of event types is empty and lies at the data's start.
 */
void put_file_header(struct text *out, const struct file_layout *layout,
		     const struct features *features);

/* The table of features and their sections, to follow the data. */
void put_file_features(struct text *out, const struct file_layout *layout,
		       const struct features *features);

MUST_CHECK struct tally_error *put_pipe_start(struct text *out, const written_events *events,
					      const struct features *features);

/* Names, units and scales as records, which survive if the features are never written. */
void put_event_updates(struct text *out, const written_events *events);
