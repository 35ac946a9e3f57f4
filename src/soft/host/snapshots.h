/*
 * Snapshots of each thread's last taken branches, at a function or a fatal signal. Set them up
 * between soft_pmu_open() and the fork; the callbacks are made from soft_pmu_drain().
 *
 * For the maps that name the addresses, add an event with no period and with mmap2, comm and task
 * set. Its records and the snapshots come in one order.
 */
#pragma once

#include "soft/abi/trigger.h"
#include "soft/host/sampling.h"

struct soft_snapshot {
	pid_t pid;
	pid_t tid;
	uint64_t time;
	uint64_t ip; /* the next instruction, or the one that faulted */
	int signal;  /* the fatal signal, or 0 for a trigger */
	uint32_t tag;
	size_t count;
	const struct perf_branch_entry *branches; /* newest first; from, to and type are set */
};

struct soft_snapshot_options {
	unsigned depth; /* 1 to SOFT_DEPTH_LIMIT */
	uint64_t limit; /* the most snapshots to take at triggers; 0 for no limit */
	bool on_crash;  /* also take one when a signal, other than SIGKILL, ends a process */
	/*
	 * Asked once for each file that is mapped as code, "[vdso]" included, while the command
	 * waits. It fills up to SOFT_TRIGGER_LIMIT `triggers` and sets `count`. May be NULL.
	 */
	struct tally_error *(*find_triggers)(void *context, const char *path,
					     struct soft_trigger *triggers, size_t *count);
	struct tally_error *(*take)(void *context, const struct soft_snapshot *snapshot);
	void *context;
};

MUST_CHECK struct tally_error *soft_pmu_take_snapshots(struct soft_pmu *pmu,
						       const struct soft_snapshot_options *options);
