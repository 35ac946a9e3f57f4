/* The events that the kernel names for every machine, and those that tally measures itself. */
#pragma once

#include "event/event.h"

struct generic_event {
	enum event_source source;
	uint32_t type;
	uint64_t config;
	const char *name;
	const char *other_name; /* or NULL */
};

enum letter_case {
	EXACT_CASE,
	ANY_CASE
};

/* Hardware, software and tool events; the last has a NULL name. */
extern const struct generic_event generic_events[];

/* Looks among those and the cache events. A cache event comes back without a name. */
bool generic_find(const char *name, enum letter_case letter_case, struct generic_event *found);

/* Whether a core PMU counts it. */
bool generic_is_hardware(const struct generic_event *event);

enum {
	CACHE_EVENT_COUNT = PERF_COUNT_HW_CACHE_MAX * PERF_COUNT_HW_CACHE_OP_MAX * 2
};

/* The usual name of cache event 0, 1...; false for a combination that does not exist. */
bool generic_cache_name(unsigned index, char name[PMU_NAME_LIMIT]);

/* rNNN. With `allow_0x`, as between slashes, also r0xNNN. */
bool parse_raw_code(const char *name, bool allow_0x, uint64_t *code);
