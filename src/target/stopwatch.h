/* Keeps the two times of a table. */
#pragma once

#include "base/clock.h"
#include "target/count_table.h"

struct stopwatch {
	uint64_t last_read; /* 0 before the start */
	bool running;
};

static inline void stopwatch_start(struct stopwatch *watch)
{
	watch->last_read = monotonic_ns();
}

static inline void stopwatch_read_at(struct stopwatch *watch, struct count_table *table,
				     uint64_t now)
{
	if (!watch->last_read)
		return;

	uint64_t passed = now - watch->last_read;

	watch->last_read += passed;
	table->elapsed_ns += passed;
	table->enabled_ns += watch->running ? passed : 0;
}

static inline void stopwatch_read(struct stopwatch *watch, struct count_table *table)
{
	stopwatch_read_at(watch, table, monotonic_ns());
}
