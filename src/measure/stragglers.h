/*
 * The processes that a command leaves running. Their work is part of the count, so a run waits for
 * them; but a daemon never ends, so the wait has a limit, and then the run is refused.
 */
#pragma once

#include "launch/workload.h"

/* Told once of a wait that is long enough to wonder about. `names` is as "sleep (1234), ...". */
typedef void straggler_notice(const char *names, uint64_t limit_seconds);

struct stragglers {
	uint64_t limit_seconds;
	straggler_notice *notice; /* or NULL */

	/* Of the run that is going on. */
	uint64_t alone_since_ns; /* 0 while the command itself runs */
	bool outstayed;
	char names[160];
};

/* While the workload is not over, after each reaping. Returns when to call again at the latest. */
uint64_t stragglers_tend(struct stragglers *stragglers, struct workload *workload);

/* Once it is over: fails if they had to be ended. */
MUST_CHECK struct tally_error *stragglers_end_run(struct stragglers *stragglers);
