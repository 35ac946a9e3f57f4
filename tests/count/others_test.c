/* The public counters on a command, a process and CPUs, against work of known size. */
#include "probes.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <tally/tally.h>

#define WORK_PATH BUILD_DIR "/tests/programs/work"
#define WRITES "mem:0x20000000/8:w:u"
#define COMMAND(...) ((char *const *)(const char *const[]){ __VA_ARGS__, NULL })

static const char work[] = WORK_PATH;

static struct tally_counters *start(const char *events, struct tally_counters_options options)
{
	struct tally_counters *counters;

	options.size = sizeof(options);
	assert_ok(tally_counters_open(events, &options, &counters));
	assert_ok(tally_counters_start(counters));
	return counters;
}

static int finish(struct tally_counters *counters)
{
	int status;

	assert_ok(tally_counters_wait(counters, 120000));
	assert_true(tally_counters_ended(counters, &status));
	return status;
}

static struct tally_reading reading_of(struct tally_counters *counters, size_t index)
{
	struct tally_reading reading;

	assert_ok(tally_counters_read(counters, index, &reading));
	return reading;
}

TEST(a_command_is_counted_with_its_threads_and_children)
{
	need_breakpoints();

	struct tally_counters *counters =
		start(WRITES,
		      (struct tally_counters_options){
			      .command = COMMAND(work, "writes", "100", "thread", "2", "writes",
						 "20", "child", "2", "writes", "3", "exit", "7") });

	assert_int_equal(finish(counters), W_EXITCODE(7, 0));
	assert_int_equal(reading_of(counters, 0).count, 123);
	assert_int_equal(reading_of(counters, 0).status, TALLY_EXACT);
	assert_int_equal(tally_counters_pid(counters), 0);
	assert_ok(tally_counters_reset(counters));
	assert_int_equal(reading_of(counters, 0).count, 0);
	tally_counters_close(counters);
}

TEST(a_late_child_is_waited_for_or_named)
{
	need_breakpoints();
	for (int waits = 0; waits < 2; waits++) {
		struct tally_counters *counters = start(
			WRITES, (struct tally_counters_options){
					.flags = waits ? TALLY_COUNT_WHOLE_TREE : 0,
					.command = COMMAND("sh", "-c",
							   WORK_PATH " sleep 1500 writes 50 &") });

		finish(counters);
		assert_int_equal(reading_of(counters, 0).count, waits ? 50 : 0);
		assert_int_equal(reading_of(counters, 0).status,
				 waits ? TALLY_EXACT : TALLY_PARTIAL);
		tally_counters_close(counters);
	}
}

TEST(emulated_readings_say_so_and_times_beside_them_too)
{
	need_x86_64();

	struct tally_counters *counters = start(
		"instructions:u,duration_time",
		(struct tally_counters_options){
			.flags = TALLY_COUNT_SOFT,
			.command = COMMAND(BUILD_DIR "/tests/programs/counted_branch_kinds") });

	finish(counters);
	assert_int_equal(reading_of(counters, 0).count, 2604); /* by hand, in its source */
	assert_int_equal(reading_of(counters, 0).flags, TALLY_EMULATED | TALLY_USER_ONLY);
	assert_int_equal(reading_of(counters, 1).flags, TALLY_INFLATED);
	tally_counters_close(counters);
}

TEST(cycles_are_modelled_only_for_who_asks)
{
	need_x86_64();

	for (int asks = 0; asks < 2; asks++) {
		struct tally_counters *counters =
			start("calls,cycles:u",
			      (struct tally_counters_options){ .flags = asks ? TALLY_COUNT_SOFT : 0,
							       .command = COMMAND("true") });

		finish(counters);
		assert_false(reading_of(counters, 0).flags & TALLY_MODELLED);
		assert_int_equal(reading_of(counters, 1).flags & (TALLY_EMULATED | TALLY_MODELLED),
				 asks ? TALLY_EMULATED | TALLY_MODELLED : 0);
		tally_counters_close(counters);
	}
}

TEST(the_time_ends_with_the_command_however_late_the_caller)
{
	struct tally_counters *counters = start(
		"duration_time", (struct tally_counters_options){ .command = COMMAND("true") });

	while (!kill(tally_counters_pid(counters), 0))
		usleep(1000);
	sleep(2);
	assert_in_range(reading_of(counters, 0).count, 1, 2 * NS_PER_SECOND - 1);
	assert_true(tally_counters_ended(counters, NULL));
	tally_counters_close(counters);
}

TEST(a_command_can_be_signalled_or_fail_to_run)
{
	struct tally_counters_options options = { sizeof(options),
						  .command = COMMAND("sleep", "100") };
	struct tally_counters *counters = start("duration_time", options);

	assert_ok(tally_counters_wait(counters, 10));
	assert_false(tally_counters_ended(counters, NULL));
	assert_int_equal(kill(tally_counters_pid(counters), SIGTERM), 0);
	assert_int_equal(finish(counters), SIGTERM);
	tally_counters_close(counters);
	options.command = COMMAND("/no such file");
	assert_ok(tally_counters_open("duration_time", &options, &counters));
	assert_fails(tally_counters_wait(counters, 0), "not been started");

	AUTO_ERROR struct tally_error *error = tally_counters_start(counters);

	assert_int_equal(tally_error_errno(error), ENOENT);
	assert_int_equal(finish(counters), W_EXITCODE(127, 0));
	tally_counters_close(counters);
	assert_true(wait(NULL) < 0 && errno == ECHILD);
}

/* Its threads and children write only after a byte has come, so after the counters are open. */
TEST(a_running_process_is_counted_until_it_ends)
{
	int input[2];

	need_breakpoints();
	assert_int_equal(pipe(input), 0);

	pid_t child = fork();

	if (!child) {
		dup2(input[0], STDIN_FILENO);
		execv(work, COMMAND(work, "await", "writes", "40", "thread", "2", "writes", "2"));
		_exit(99);
	}

	struct tally_counters *counters =
		start(WRITES, (struct tally_counters_options){ .pid = child });

	assert_int_equal(write(input[1], "", 1), 1);
	finish(counters);
	assert_int_equal(reading_of(counters, 0).count, 42);
	tally_counters_close(counters);
	assert_int_equal(wait(NULL), child);
	close(input[0]);
	close(input[1]);
}

/* A CPU's clock runs whatever the CPU does, so it tells nothing of other processes. */
TEST(cpus_are_summed_between_start_and_stop)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .type = PERF_TYPE_SOFTWARE };
	AUTO_CLOSE int probe = (int)syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0);

	if (probe < 0)
		skip_because("lacks cpus: perf events on whole CPUs");

	struct tally_counters *counters =
		start("cpu-clock", (struct tally_counters_options){ .cpus = "all" });

	assert_ok(tally_counters_wait(counters, 50));
	assert_ok(tally_counters_stop(counters));

	uint64_t total = reading_of(counters, 0).count;

	assert_true(total >= (uint64_t)sysconf(_SC_NPROCESSORS_ONLN) * 49 * NS_PER_MS);
	assert_ok(tally_counters_wait(counters, 10));
	assert_int_equal(reading_of(counters, 0).count, total);
	tally_counters_close(counters);
}

TEST(wrong_targets_are_refused)
{
	const size_t size = sizeof(struct tally_counters_options);
	const struct {
		struct tally_counters_options options;
		const char *words;
	} cases[] = {
		{ { size, .command = COMMAND("true"), .pid = 1 }, "more than one" },
		{ { size, .command = COMMAND(NULL) }, "empty" },
		{ { size, .pid = -1 }, "no process" },
		{ { size, .pid = INT32_MAX }, "no process" },
		{ { size, .cpus = "" }, "at least one" },
		{ { size, .cpus = "4000" }, "not online" },
		{ { size, .flags = TALLY_COUNT_SOFT }, "only a command" },
		{ { size, .flags = TALLY_COUNT_SOFT, .cpus = "all" }, "only a command" },
		{ { size, .flags = TALLY_COUNT_SOFT | TALLY_COUNT_NO_SOFT, .cpus = "all" },
		  "both" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct tally_counters *counters = (void *)cases;

		assert_fails(tally_counters_open("cpu-clock", &cases[i].options, &counters),
			     cases[i].words);
		assert_null(counters);
	}
}

RUN_TESTS(cmocka_unit_test(a_command_is_counted_with_its_threads_and_children),
	  cmocka_unit_test(a_late_child_is_waited_for_or_named),
	  cmocka_unit_test(emulated_readings_say_so_and_times_beside_them_too),
	  cmocka_unit_test(cycles_are_modelled_only_for_who_asks),
	  cmocka_unit_test(the_time_ends_with_the_command_however_late_the_caller),
	  cmocka_unit_test(a_command_can_be_signalled_or_fail_to_run),
	  cmocka_unit_test(a_running_process_is_counted_until_it_ends),
	  cmocka_unit_test(cpus_are_summed_between_start_and_stop),
	  cmocka_unit_test(wrong_targets_are_refused))
