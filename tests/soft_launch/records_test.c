/* Expected counts are those worked out at the top of each program in tests/soft/counted. */
#include <sys/syscall.h>
#include <sys/wait.h>

#include "launching.h"
#include "soft/host/pmu.h"

struct seen {
	uint64_t samples[SOFT_EVENT_COUNT]; /* an event's id is its number plus one */
	uint64_t records[PERF_RECORD_MAX];
	uint64_t time;
};

static struct tally_error *note_record(void *context, uint64_t id,
				       const struct perf_event_header *record)
{
	const uint64_t *words = (const void *)(record + 1);
	struct seen *seen = context;
	bool sample = record->type == PERF_RECORD_SAMPLE;
	uint64_t time = sample ? words[0] : words[record->size / sizeof(*words) - 2];

	assert_true(record->type < PERF_RECORD_MAX);
	assert_true(time >= seen->time);
	seen->time = time;
	seen->records[record->type]++;
	seen->samples[id - 1] += sample;
	return NULL;
}

static struct perf_event_attr sampling(enum soft_event event, uint64_t period)
{
	return (struct perf_event_attr){ .config = event,
					 .sample_period = period,
					 .sample_type = PERF_SAMPLE_TIME,
					 .sample_id_all = true };
}

static struct seen sample_every_event(struct soft_pmu *pmu, uint64_t period, char *const *argv)
{
	struct seen seen = { 0 };

	for (enum soft_event event = 0; (int)event < STEP_EVENT_COUNT; event++) {
		struct perf_event_attr attr = sampling(event, period);

		attr.mmap2 = attr.comm = attr.task = event == SOFT_INSTRUCTIONS;
		assert_ok(soft_pmu_add_event(pmu, &attr, event + 1, 0));
	}
	assert_int_equal(run_with(pmu, argv, NULL, note_record, &seen), 0);
	return seen;
}

TEST(a_period_of_one_samples_everything)
{
	static const uint64_t expected[] = { 2604, 1900, 800, 1599, 400, 400, 400, 600, 500, 1, 0 };
	struct soft_pmu *pmu = open_or_skip((struct soft_options){ 0 });
	struct seen seen = sample_every_event(pmu, 1, COMMAND(PROGRAM("counted_branch_kinds")));

	for (enum soft_event event = 0; (int)event < STEP_EVENT_COUNT; event++) {
		assert_int_equal(seen.samples[event], expected[event]);
		assert_int_equal(total(pmu, event), expected[event]);
	}
	soft_pmu_close(pmu);
}

TEST(tasks_and_maps_are_reported_once)
{
	struct soft_pmu *pmu = open_or_skip((struct soft_options){ 0 });
	struct seen seen = sample_every_event(pmu, 1, COMMAND(PROGRAM("counted_fork")));

	assert_int_equal(seen.samples[SOFT_INSTRUCTIONS], 820);
	assert_int_equal(seen.records[PERF_RECORD_COMM], 1);
	assert_int_equal(seen.records[PERF_RECORD_FORK], 1);
	assert_int_equal(seen.records[PERF_RECORD_EXIT], 2);
	assert_true(seen.records[PERF_RECORD_MMAP2] >= 1);
	soft_pmu_close(pmu);
}

/* A start-up runs hundreds of different blocks, and few of them often. */
TEST(samples_keep_up_with_the_count_outside_hot_loops)
{
	struct soft_pmu *pmu = open_or_skip((struct soft_options){ 0 });
	struct seen seen = sample_every_event(pmu, 50, COMMAND("sh", "-c", ":"));
	uint64_t due = total(pmu, SOFT_INSTRUCTIONS) / 50;

	assert_true(due > 1000);
	assert_in_range(seen.samples[SOFT_INSTRUCTIONS], due - due / 100, due + due / 100);
	soft_pmu_close(pmu);
}

/* Every sample takes the thread out of its block, and through lone blocks for a while. */
TEST(gathering_branches_leaves_the_counts_exact)
{
	char *const *command = COMMAND(PROGRAM("works_by_address"));
	struct soft_pmu *plain = open_or_skip((struct soft_options){ EVERY_EVENT });
	struct soft_pmu *pmu = open_or_skip((struct soft_options){ EVERY_EVENT });
	struct perf_event_attr attr = sampling(SOFT_BRANCHES, 4001);
	struct seen seen = { 0 };

	attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
	attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
	assert_ok(soft_pmu_add_event(pmu, &attr, 1, 0));
	assert_int_equal(run(plain, command), 0);
	assert_int_equal(run_with(pmu, command, NULL, note_record, &seen), 0);
	assert_true(seen.samples[0] > 0);
	for (enum soft_event event = 0; (int)event < STEP_EVENT_COUNT; event++)
		assert_int_equal(total(pmu, event), total(plain, event));
	soft_pmu_close(plain);
	soft_pmu_close(pmu);
}

static void check_nothing_is_lost(struct soft_pmu *pmu, void (*prepare)(void *))
{
	struct perf_event_attr attr = sampling(SOFT_INSTRUCTIONS, 1);
	struct seen seen = { 0 };

	assert_ok(soft_pmu_add_event(pmu, &attr, 1, 0));
	run_with(pmu, COMMAND(PROGRAM("counted_branch_kinds")), prepare, note_record, &seen);
	assert_int_equal(seen.records[PERF_RECORD_LOST], 0);
	assert_true(seen.samples[0] > 0);
	soft_pmu_close(pmu);
}

TEST(a_writer_that_is_dead_but_not_reaped_loses_its_lock)
{
	AUTO_CLOSE int own_pidfd = (int)syscall(SYS_pidfd_open, getpid(), 0);

	if (own_pidfd < 0)
		skip_because("a resource limit or sandbox is in the way: pidfd_open is refused");

	struct soft_pmu *pmu = open_or_skip((struct soft_options){ 0 });
	pid_t zombie = fork();

	if (!zombie)
		_exit(0);
	assert_true(zombie > 0);
	pmu->view.shared->stream.writer = (uint32_t)zombie;
	check_nothing_is_lost(pmu, NULL);
	assert_int_equal(waitpid(zombie, NULL, 0), zombie);
}

static void take_the_lock(void *pmu)
{
	((struct soft_pmu *)pmu)->view.shared->stream.writer = (uint32_t)getpid();
}

TEST(a_writer_that_an_exec_killed_loses_its_lock)
{
	check_nothing_is_lost(open_or_skip((struct soft_options){ 0 }), take_the_lock);
}

TEST(writers_wait_only_once_for_a_lock_that_stays_held)
{
	struct soft_pmu *pmu = open_or_skip((struct soft_options){ 0 });
	struct session_stream *stream = &pmu->view.shared->stream;

	stream->writer = (uint32_t)getpid();
	stream->stalled = true;
	assert_ok(soft_pmu_drain(pmu, NULL, NULL));
	assert_true(stream->stalled);
	assert_int_equal(stream->writer, getpid());
	soft_pmu_close(pmu);
}

TEST(what_cannot_be_sampled_is_refused)
{
	struct soft_pmu *pmu = open_or_skip((struct soft_options){ 0 });
	struct perf_event_attr attr = sampling(SOFT_EVENT_COUNT, 1);

	assert_fails(soft_pmu_add_event(pmu, &attr, 1, 0), "no event 26");
	attr.config = SOFT_CALLS;
	attr.sample_type = PERF_SAMPLE_PHYS_ADDR;
	assert_fails(soft_pmu_add_event(pmu, &attr, 1, 0), "cannot sample");
	attr.sample_type = PERF_SAMPLE_BRANCH_STACK;
	attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_KERNEL;
	assert_fails(soft_pmu_add_event(pmu, &attr, 1, 0), "user space");
	attr.branch_sample_type = PERF_SAMPLE_BRANCH_CALL_STACK;
	assert_fails(soft_pmu_add_event(pmu, &attr, 1, 0), "branch filter");
	soft_pmu_close(pmu);
}

RUN_TESTS(cmocka_unit_test(a_period_of_one_samples_everything),
	  cmocka_unit_test(tasks_and_maps_are_reported_once),
	  cmocka_unit_test(samples_keep_up_with_the_count_outside_hot_loops),
	  cmocka_unit_test(gathering_branches_leaves_the_counts_exact),
	  cmocka_unit_test(a_writer_that_is_dead_but_not_reaped_loses_its_lock),
	  cmocka_unit_test(a_writer_that_an_exec_killed_loses_its_lock),
	  cmocka_unit_test(writers_wait_only_once_for_a_lock_that_stays_held),
	  cmocka_unit_test(what_cannot_be_sampled_is_refused))
