/* A recording's tracing data: the text that describes each tracepoint's fields. */
#pragma once

#include "base/array.h"
#include "base/cursor.h"

struct tracepoint_format {
	const char *system;
	struct cursor name; /* not terminated */
	uint64_t id;        /* an event's `config` */
	struct cursor text;
};

/* It points into the bytes that it was parsed from. All zeroes is empty. */
struct tracing_data {
	bool big_endian;
	uint8_t long_size;
	ARRAY(struct tracepoint_format) formats; /* by id */
	struct cursor strings;                   /* constant strings that payloads point to */
};

/* Damage sets in->overrun. */
MUST_CHECK struct tally_error *tracing_data_parse(struct tracing_data *data, struct cursor *in);

/* NULL if the recording does not describe it. */
const struct tracepoint_format *tracing_data_find(const struct tracing_data *data, uint64_t id);
