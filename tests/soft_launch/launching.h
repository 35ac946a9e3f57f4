/* Running a command on the software PMU, for the tests of its interface. */
#pragma once

#include "launch/workload.h"
#include "probes.h"
#include "soft/abi/session.h"
#include "soft/host/sampling.h"

#define PROGRAM(name) BUILD_DIR "/tests/programs/" name
#define COMMAND(...) ((char *const *)(const char *const[]){ __VA_ARGS__, NULL })
/* Those that need no trace. The others are tested in tests/model and through the command. */
#define EVERY_EVENT ((1U << STEP_EVENT_COUNT) - 1)

static inline struct soft_pmu *open_or_skip(struct soft_options options)
{
	struct soft_pmu *pmu = NULL;

	need_x86_64();
	assert_ok(soft_pmu_open(&options, &pmu));
	return pmu;
}

/* Returns the exit status. `prepare`, unless NULL, runs in the child and is given the pmu. */
static inline int run_with(struct soft_pmu *pmu, char *const *argv, void (*prepare)(void *),
			   soft_record_handler *handler, void *context)
{
	CLEANUP(workload_destroy) struct workload workload;

	assert_ok(workload_fork(
		&workload,
		&(struct workload_options){ argv, pmu, .prepare_child = prepare, .context = pmu }));
	error_discard(workload_start(&workload));
	for (bool ended = false; !ended;) {
		soft_pmu_wait(pmu, 2);
		ended = workload_reap(&workload, false);
		assert_ok(soft_pmu_drain(pmu, handler, context));
	}
	return workload_exit_status(&workload);
}

static inline int run(struct soft_pmu *pmu, char *const *argv)
{
	return run_with(pmu, argv, NULL, NULL, NULL);
}

static inline uint64_t total(struct soft_pmu *pmu, enum soft_event event)
{
	const struct soft_thread *threads;
	uint64_t sum = 0;
	size_t count;

	assert_ok(soft_pmu_read(pmu, &threads, &count));
	for (size_t i = 0; i < count; i++)
		sum += threads[i].counts[event];
	return sum;
}
