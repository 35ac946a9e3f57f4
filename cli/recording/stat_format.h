/*
 * Counts in perf.data: a map of threads, one of CPUs and the settings, then rounds. A round is a
 * TOOL_RECORD_STAT for each event and place, counting from the start, and a TOOL_RECORD_STAT_ROUND.
 *
 * tally adds three things that perf steps over: a cell's state in the `misc` of its record, the
 * time spent counting at the end of a round's record, and an event update of its own.
 */
#pragma once

#include "count/result.h"
#include "source/source.h"

enum stat_setting {
	SETTING_AGGREGATION,
	SETTING_INTERVAL_MS,
	SETTING_SCALE,
	SETTING_COUNT
};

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

static const enum aggregation stored_aggregations[] = {
	[STORED_BY_CPU] = AGGREGATE_CPU,       [STORED_ALL] = AGGREGATE_ALL,
	[STORED_BY_SOCKET] = AGGREGATE_SOCKET, [STORED_BY_DIE] = AGGREGATE_DIE,
	[STORED_BY_CORE] = AGGREGATE_CORE,     [STORED_BY_THREAD] = AGGREGATE_THREAD,
	[STORED_BY_NODE] = AGGREGATE_NODE,
};

/* By a record's `misc`. Cells in other states have no record. */
static const enum cell_state stored_states[] = { CELL_COUNTING, CELL_UNPINNED, CELL_OFFLINE,
						 CELL_UNREADABLE };

enum round_kind {
	ROUND_INTERVAL,
	ROUND_FINAL,
};

/*
 * What perf has no room to say of an event. After its id come five 32-bit numbers (flags, origin,
 * group, and its refusal's kind or 0 and errno) and five strings (label, alias, cgroup, its refusal
 * and why it is partial), each empty for none.
 */
#define EVENT_UPDATE_TALLY UINT64_C(0x796c6c6174)

enum stored_event_flag {
	STORED_FOR_HYBRID = 1 << 0,
	STORED_OVER_PMUS = 1 << 1,
	STORED_NAMED = 1 << 2,
	STORED_PER_CORE = 1 << 3,
	STORED_SNAPSHOT = 1 << 4,
	STORED_USER_ONLY = 1 << 5,
};
