/* Running a command on the software PMU, for the tests of its interface. */
#pragma once

#include "soft/sampling.h"
#include "source/workload.h"
#include "testing.h"

#define PROGRAM(name) BUILD_DIR "/tests/programs/" name
#define COMMAND(...) ((char *const *)(const char *const[]){ __VA_ARGS__, NULL })
#define EVERY_EVENT ((1U << SOFT_EVENT_COUNT) - 1)

static inline struct soft_pmu *open_or_skip(struct soft_options options)
{
	struct soft_pmu *pmu = NULL;

	if (error_discard(soft_pmu_available()))
		skip_because("this build has no translator");
	assert_ok(soft_pmu_open(&options, &pmu));
	return pmu;
}

/* Returns the exit status. `exec` is soft_pmu_exec, or something that ends in it. */
static inline int run_with(struct soft_pmu *pmu, char *const *argv,
			   int (*exec)(void *, char *const *), soft_record_handler *handler,
			   void *context)
{
	struct workload workload;

	assert_ok(workload_fork(&workload, &(struct workload_options){
						   .argv = argv, .exec = exec, .context = pmu }));
	assert_ok(workload_release(&workload));
	error_discard(workload_await_exec(&workload, argv[0]));
	for (bool ended = false; !ended;) {
		soft_pmu_wait(pmu, 2);
		ended = workload_reap(&workload, false);
		assert_ok(soft_pmu_drain(pmu, handler, context));
	}
	return workload_exit_status(&workload);
}

static inline int run(struct soft_pmu *pmu, char *const *argv)
{
	return run_with(pmu, argv, soft_pmu_exec, NULL, NULL);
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
