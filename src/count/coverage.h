/* Whether the counts of a launched command cover all of its work. */
#pragma once

#include "kernel/exec_watch.h"
#include "launch/workload.h"
#include "target/count_table.h"

/* All zeroes marks nothing. The command has the table's first place. */
struct coverage {
	struct count_table *table;
	const struct workload *workload;
	bool inherit;
	bool was_paused; /* counting has been off while the command ran; for the caller to set */
	bool command_sheds;
	struct exec_watch execs;
};

/* Once the counters are open, while the command is held. */
void coverage_open(struct coverage *coverage, struct count_table *table,
		   const struct workload *workload, bool inherit);

/* Once the command runs: what need not hold up its start. */
void coverage_begin(struct coverage *coverage);

/* After each reading: gives a reason to the events that have missed something. */
MUST_CHECK struct tally_error *coverage_mark(struct coverage *coverage);
void coverage_close(struct coverage *coverage);
