/* Listens to the execs of a command that is being counted, for a task that sheds its counters. */
#pragma once

#include <poll.h>

#include "base/cpuset.h"
#include "kernel/ring.h"
#include "kernel/shedding.h"

enum {
	/*
	 * Records of inherited events need an event and a ring on every CPU. Each costs tally tens
	 * of microseconds at the start, and the command some at every fork.
	 */
	EXEC_WATCH_CPU_LIMIT = 4
};

/* All zeroes watches nothing. */
struct exec_watch {
	struct shedding shedding;
	void *spare;  /* for a record that wraps */
	size_t count; /* of CPUs */
	int fds[EXEC_WATCH_CPU_LIMIT];
	struct ring rings[EXEC_WATCH_CPU_LIMIT];
	struct pollfd polled[EXEC_WATCH_CPU_LIMIT]; /* for the caller to sleep on */
};

/* For a command that is yet to exec. Watches nothing if there are too many CPUs, or it may not. */
void exec_watch_open(struct exec_watch *watch, pid_t command, bool inherit, const cpuset *online);

/* Due when a sleep has found one of `polled` ready. */
MUST_CHECK struct tally_error *exec_watch_drain(struct exec_watch *watch);

/* Brings shedding.happened up to the present. */
MUST_CHECK struct tally_error *exec_watch_read(struct exec_watch *watch);
void exec_watch_close(struct exec_watch *watch);
