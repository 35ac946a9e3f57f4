/*
 * Gives each thread of a launched command counters of its own. Inherited counters only add up, so
 * this holds every new thread with ptrace until its counters are open.
 */
#pragma once

#include "launch/workload.h"
#include "target/count_table.h"

struct followed_task {
	pid_t tid;
	size_t place;
};

struct follower {
	struct count_source *kernel;       /* NULL until it follows */
	bool counting;                     /* so a new thread starts at once */
	struct tally_error *error;         /* the first since it was last taken */
	ARRAY(struct followed_task) tasks; /* the live ones */
};

/*
 * The workload is still held, and has the table's first place. Its threads are dealt with whenever
 * it is reaped, which takes signals_take_over().
 */
MUST_CHECK struct tally_error *
follower_start(struct follower *follower, struct count_source *kernel, struct workload *workload);

/* Lets go of the threads that the workload has left. Takes a zeroed follower. */
void follower_stop(struct follower *follower);
