/* What a count comes to: the one model that every output format prints. */
#pragma once

#include "metric/metric.h"

enum aggregation {
	AGGREGATE_ALL,
	AGGREGATE_CPU,
	AGGREGATE_CORE,
	AGGREGATE_CLUSTER,
	AGGREGATE_CACHE,
	AGGREGATE_DIE,
	AGGREGATE_SOCKET,
	AGGREGATE_NODE,
	AGGREGATE_THREAD,
};

/* "cpu", "core"... "thread", as perf's JSON keys have them; NULL for AGGREGATE_ALL. */
const char *aggregation_key(enum aggregation aggregation);

/* An event as it is printed. */
struct line {
	const char *name;
	const struct tally_event *event; /* the first of those that it sums */
};

/* What one line came to in one bucket, besides its reading. */
struct line_detail {
	unsigned cpu_count;
	double spread; /* over repeated runs: the mean's standard error, in percent */
};

/* The counts of one CPU, core, thread..., or of everything. */
struct bucket {
	const char *name; /* "0", "S0-D0-C1", "bash-1234"; NULL for everything */
	struct tally_reading
		*readings; /* one a line; the name is NULL where a line does not apply */
	struct line_detail *details;
	figure_list figures; /* a figure's input is a line */
};

struct result {
	enum aggregation aggregation;
	ARRAY(struct line) lines;
	ARRAY(struct bucket) buckets;
	uint64_t elapsed_ns; /* that the readings cover */
	bool has_cgroups;
};
