/*
 * Counts in perf.data: a map of threads, one of CPUs and the settings, then rounds. A round is a
 * TOOL_RECORD_STAT for each event and place, counting from the start, and a TOOL_RECORD_STAT_ROUND.
 *
 * tally adds three things that perf steps over: a count's state in the `misc` of its record, the
 * time spent counting at the end of a round's record, and an event update of its own.
 *
 * Each put_ appends a whole record; false means that it would be too long, and was left out. Each
 * take_ reads a record's body, and damage sets the cursor's `overrun`.
 */
#pragma once

#include "base/cpuset.h"
#include "base/cursor.h"
#include "base/text.h"

#define EVENT_UPDATE_TALLY UINT64_C(0x796c6c6174)

/* A count on CPUs is of the one thread -1, and a count of threads is on the one CPU -1. */
struct stored_thread {
	pid_t tid;
	char comm[16];
};

typedef ARRAY(struct stored_thread) stored_threads;

MUST_CHECK bool put_stored_threads(struct text *out, const stored_threads *threads);
MUST_CHECK bool put_stored_cpus(struct text *out, const cpuset *cpus);
MUST_CHECK struct tally_error *take_stored_threads(struct cursor *in, stored_threads *threads);

/* perf 6.1's numbers. Later releases renumbered those from STORED_BY_CORE up. */
enum stored_aggregation {
	STORED_BY_CPU,
	STORED_ALL,
	STORED_BY_SOCKET,
	STORED_BY_DIE,
	STORED_BY_CORE,
	STORED_BY_THREAD,
	STORED_BY_NODE = 7,
};

enum stored_setting {
	SETTING_AGGREGATION,
	SETTING_INTERVAL_MS,
	SETTING_SCALE,
	SETTING_COUNT
};

void put_stored_settings(struct text *out, const uint64_t settings[SETTING_COUNT]);

/* Leaves those that the record lacks as they are. */
void take_stored_settings(struct cursor *in, uint64_t settings[SETTING_COUNT]);

struct stored_count {
	uint64_t id; /* of the event */
	int32_t cpu;
	uint32_t thread; /* an index into the map */
	uint64_t value, enabled, running;
	uint16_t state; /* 0 from perf */
};

void put_stored_count(struct text *out, const struct stored_count *count);
struct stored_count take_stored_count(struct cursor *in, uint16_t misc);

struct stored_round {
	bool is_final; /* the only one, rather than an interval */
	bool is_from_perf;
	uint64_t time_ns;
	uint64_t enabled_ns; /* the part of that with counting on */
};

void put_stored_round(struct text *out, const struct stored_round *round);
struct stored_round take_stored_round(struct cursor *in);

enum stored_event_flag {
	STORED_FOR_HYBRID = 1 << 0,
	STORED_OVER_PMUS = 1 << 1,
	STORED_NAMED = 1 << 2,
	STORED_PER_CORE = 1 << 3,
	STORED_SNAPSHOT = 1 << 4,
	STORED_USER_ONLY = 1 << 5,
};

/* What perf has no room to say of an event. A string is NULL or empty for none. */
struct stored_event_facts {
	uint32_t flags, origin, group;
	uint32_t refusal_kind, refusal_errno; /* 0 if it was not refused */
	const char *label, *alias, *cgroup, *refusal, *partial;
};

MUST_CHECK bool put_stored_event_facts(struct text *out, uint64_t id,
				       const struct stored_event_facts *facts);

/* From behind EVENT_UPDATE_TALLY and the event's id. The strings point into the record. */
struct stored_event_facts take_stored_event_facts(struct cursor *in);
