/*
 * Gives each thread of a launched command counters of its own. Inherited counters only add up, so
 * this holds every new thread with ptrace until its counters are open.
 */
#pragma once

#include "source/source.h"
#include "source/workload.h"

struct followed_task {
	pid_t tid;
	size_t place;
};

struct follower {
	struct source *kernel; /* NULL until it follows */
	struct workload *workload;
	ARRAY(struct followed_task) tasks; /* the live ones */
};

/* The workload is still held, and has the table's first place. */
MUST_CHECK struct tally_error *follower_start(struct follower *follower, struct source *kernel,
					      struct workload *workload);

/* Deals with the threads that have stopped or ended; with `block`, until the workload has. */
MUST_CHECK struct tally_error *follower_tend(struct follower *follower, bool block, bool counting);

/* Lets go of the threads that are left. Takes a zeroed follower. */
void follower_stop(struct follower *follower);
