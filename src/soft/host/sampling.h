/*
 * Overflow sampling on the software PMU, delivered as the kernel would: PERF_RECORD_* bytes.
 * Set it up between soft_pmu_open() and the fork; then alternate soft_pmu_wait() and
 * soft_pmu_drain() while the command runs, and drain once more after it.
 */
#pragma once

#include <linux/perf_event.h>

#include "soft/host/soft.h"

/*
 * Adds an event, as perf_event_open() with `inherit` would. `attr->config` is an enum soft_event,
 * whatever `attr->type` says, and soft_pmu_read() counts it too. Its records carry `id`, which is
 * not 0. `leader` is the id of its group's leader, or 0. An event with no period only counts, for
 * its leader's PERF_SAMPLE_READ.
 *
 * Honoured: sample_period, freq, sample_type (IDENTIFIER, IP, TID, TIME, ADDR as 0, ID, STREAM_ID,
 * CPU, PERIOD, READ, CALLCHAIN, BRANCH_STACK, REGS_USER, STACK_USER, and WEIGHT and DATA_SRC as
 * unknown), read_format, branch_sample_type, sample_regs_user, sample_stack_user, sample_max_stack,
 * exclude_callchain_user, sample_id_all, and mmap, mmap2, mmap_data (of files), comm and task.
 * Other sample types are refused. Times are CLOCK_MONOTONIC.
 */
MUST_CHECK struct tally_error *soft_pmu_add_event(struct soft_pmu *pmu,
						  const struct perf_event_attr *attr, uint64_t id,
						  uint64_t leader);

/* Takes one record, which lives for the call. `id` is that of the event it belongs to. */
typedef struct tally_error *soft_record_handler(void *context, uint64_t id,
						const struct perf_event_header *record);

/*
 * Hands over the records that are waiting, in order of time, and makes the calls of snapshots.h.
 * `handler` may be NULL. A command that fills the buffer waits; only if nothing is drained for
 * seconds does it drop records, which PERF_RECORD_LOST then reports.
 */
MUST_CHECK struct tally_error *soft_pmu_drain(struct soft_pmu *pmu, soft_record_handler *handler,
					      void *context);

/* Sleeps until the command needs a drain, a signal is caught or the time is up. */
void soft_pmu_wait(struct soft_pmu *pmu, unsigned milliseconds);
