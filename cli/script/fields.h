/* Which fields `script` prints for an event: the defaults, as changed by -F. */
#pragma once

#include "perfdata/header.h"

enum field {
	FIELD_COMM = 1 << 0,
	FIELD_PID = 1 << 1,
	FIELD_TID = 1 << 2,
	FIELD_CPU = 1 << 3,
	FIELD_TIME = 1 << 4,
	FIELD_PERIOD = 1 << 5,
	FIELD_EVENT = 1 << 6,
	FIELD_TRACE = 1 << 7,
	FIELD_ADDR = 1 << 8,
	FIELD_DATA_SRC = 1 << 9,
	FIELD_WEIGHT = 1 << 10,
	FIELD_INS_LAT = 1 << 11,
	FIELD_IP = 1 << 12,
	FIELD_SYM = 1 << 13,
	FIELD_SYMOFF = 1 << 14,
	FIELD_DSO = 1 << 15,
	FIELD_SRCLINE = 1 << 16,
	FIELD_BRSTACK = 1 << 17,
	FIELD_BRSTACKSYM = 1 << 18,
	FIELD_BRSTACKOFF = 1 << 19,
	FIELDS_OF_BRANCHES = FIELD_BRSTACK | FIELD_BRSTACKSYM | FIELD_BRSTACKOFF,
};

/* All zeroes is the defaults. */
struct field_choice {
	struct field_edit {
		bool replaces_defaults;
		unsigned added, removed;
	} by_type[PERF_TYPE_MAX];
};

/* One -F: "comm,pid", "+pid,-dso", or either after "hw:", "sw:", "trace:", "raw:" or "break:". */
MUST_CHECK struct tally_error *fields_parse(struct field_choice *choice, const char *text);

/* The chosen fields that this event's samples have. */
unsigned fields_for_event(const struct field_choice *choice, const struct perf_event_attr *attr,
			  bool with_chains);

/* Fails if a field was asked for that no event recorded. */
MUST_CHECK struct tally_error *fields_check(const struct field_choice *choice,
					    const struct perfdata_header *header);
