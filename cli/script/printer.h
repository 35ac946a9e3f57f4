/* Prints records in the format of `perf script`, whose spacing other programs rely on. */
#pragma once

#include "output/sink.h"
#include "perfdata/payload.h"
#include "recording/playback.h"
#include "script/fields.h"

struct frame_line {
	const char *text; /* NULL until first printed */
	uint32_t length;
	unsigned fields;
};

struct printer {
	struct playback *playback;
	struct sink sink;
	struct field_choice choice;
	bool nanoseconds, hides_chains;

	ARRAY(unsigned) fields; /* by event */
	size_t event_name_width, data_source_width;
	uint64_t header_revision;

	call_chain chain;
	ARRAY(struct frame_line) frame_lines; /* by place */
	struct arena arena;
	struct payload_printer *payloads;
};

/* What every line starts with: command, ids, CPU and time. */
void print_line_start(struct printer *printer, const struct perfdata_record *record,
		      const struct thread *thread);

MUST_CHECK struct tally_error *print_sample(struct printer *printer,
					    const struct perfdata_record *sample,
					    const struct thread *thread);

/* A record of a mapping, a task, a context switch or a loss. */
MUST_CHECK struct tally_error *print_side_record(struct printer *printer,
						 const struct perfdata_record *record);

MUST_CHECK struct tally_error *print_payload(struct printer *printer,
					     const struct perfdata_record *sample);

/* The decoded form of PERF_SAMPLE_DATA_SRC, padded to `width`: the widest so far. */
void print_data_source(struct text *out, uint64_t source, size_t *width);
