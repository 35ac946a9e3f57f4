/* The numbers under which a recording knows aggregations and the states of cells. */
#pragma once

#include "count/result.h"
#include "perfdata/counts.h"
#include "target/count_table.h"

static const enum aggregation stored_aggregations[] = {
	[STORED_BY_CPU] = AGGREGATE_CPU,       [STORED_ALL] = AGGREGATE_ALL,
	[STORED_BY_SOCKET] = AGGREGATE_SOCKET, [STORED_BY_DIE] = AGGREGATE_DIE,
	[STORED_BY_CORE] = AGGREGATE_CORE,     [STORED_BY_THREAD] = AGGREGATE_THREAD,
	[STORED_BY_NODE] = AGGREGATE_NODE,
};

/* Cells in other states have no record. */
static const enum cell_state stored_states[] = { CELL_COUNTING, CELL_UNPINNED, CELL_OFFLINE,
						 CELL_UNREADABLE };
