/* A workload inside a program that has children and signals of its own. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "launch/workload.h"
#include "testing.h"

/* The command reads descriptor 3, which ends when the test closes `input`, and writes to 4. */
struct wires {
	int input, output;
	int far_ends[2];
};

static void plug_in(void *context)
{
	const struct wires *wires = context;

	if (dup2(wires->far_ends[0], 3) < 0 || dup2(wires->far_ends[1], 4) < 0)
		_exit(99);
}

static struct wires start(struct workload *workload, char *script, bool whole_tree)
{
	static char *argv[] = { "sh", "-c", NULL, NULL };
	int in[2], out[2];

	assert_int_equal(pipe2(in, O_CLOEXEC) | pipe2(out, O_CLOEXEC), 0);

	struct wires wires = { in[1],
			       out[0],
			       { fcntl(in[0], F_DUPFD_CLOEXEC, 20),
				 fcntl(out[1], F_DUPFD_CLOEXEC, 20) } };

	argv[2] = script;
	assert_ok(workload_fork(workload, &(struct workload_options){ .argv = argv,
								      .whole_tree = whole_tree,
								      .prepare_child = plug_in,
								      .context = &wires }));
	assert_ok(workload_start(workload));
	close(in[0]);
	close(out[1]);
	close(wires.far_ends[0]);
	close(wires.far_ends[1]);
	return wires;
}

/* The last process that has the output is gone. */
static void assert_hung_up(struct wires *wires, int within_ms)
{
	struct pollfd output = { wires->output };

	assert_int_equal(poll(&output, 1, within_ms), 1);
	close_fd(&wires->output);
	close_fd(&wires->input);
}

static void await_first_process(struct workload *workload)
{
	bool has_input;

	while (!workload_reap(workload, false) && workload->pid)
		assert_ok(workload_sleep(workload, -1, NEVER, &has_input));
}

TEST(the_callers_children_and_attributes_are_left_alone)
{
	struct workload workload;
	int status, is_subreaper;
	pid_t own = fork();

	if (!own)
		_exit(7);

	struct wires wires = start(&workload, "cat <&3 & exit 5", false);

	assert_int_equal(prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper), 0);
	assert_false(is_subreaper);
	assert_true(workload_reap(&workload, true));
	assert_int_equal(workload_exit_status(&workload), 5);
	assert_non_null(workload_partial_reason(&workload));
	workload_destroy(&workload);
	assert_int_equal(wait(&status), own);
	assert_int_equal(WEXITSTATUS(status), 7);
	assert_true(wait(NULL) < 0 && errno == ECHILD);
	close_fd(&wires.input);
	assert_hung_up(&wires, 60000);
}

TEST(the_whole_tree_is_waited_for)
{
	struct workload workload;
	struct wires wires = start(&workload, "(setsid -f cat <&3); exit 5", true);

	await_first_process(&workload);
	assert_false(workload_reap(&workload, false));
	close_fd(&wires.input);
	assert_true(workload_reap(&workload, true));
	assert_hung_up(&wires, 0);
	assert_int_equal(workload_exit_status(&workload), 5);
	assert_null(workload_partial_reason(&workload));
	workload_destroy(&workload);
}

TEST(the_whole_tree_is_killed)
{
	struct workload workload;
	struct wires wires = start(
		&workload, "trap '' TERM; setsid -f sh -c 'cat <&3 | cat; :'; cat <&3 &", true);

	await_first_process(&workload);
	workload_destroy(&workload);
	assert_hung_up(&wires, 0);
}

TEST(the_status_survives_an_ignored_sigchld)
{
	struct workload workload;

	signal(SIGCHLD, SIG_IGN);

	struct wires wires = start(&workload, "exit 5", false);

	assert_true(workload_reap(&workload, true));
	assert_int_equal(workload_exit_status(&workload), 5);
	assert_null(workload_partial_reason(&workload));
	workload_destroy(&workload);
	signal(SIGCHLD, SIG_DFL);
	assert_hung_up(&wires, 0);
}

/* Last, since the signals stay taken over. The first round has no keeper, and the second has. */
TEST(an_interrupt_reaches_the_whole_tree)
{
	assert_ok(signals_take_over());
	for (int round = 0; round < 2; round++) {
		struct workload workload;
		pid_t other = round ? fork() : -1;

		if (!other)
			_exit(0);

		struct wires wires = start(&workload, "setsid -f cat <&3", true);

		assert_int_equal(workload.tree.has_keeper, round);
		await_first_process(&workload);
		raise(SIGTERM);
		assert_true(workload_reap(&workload, true));
		assert_int_equal(signals_first_interrupt(), SIGTERM);
		assert_hung_up(&wires, 0);
		workload_destroy(&workload);
	}
}

RUN_TESTS(cmocka_unit_test(the_callers_children_and_attributes_are_left_alone),
	  cmocka_unit_test(the_whole_tree_is_waited_for),
	  cmocka_unit_test(the_whole_tree_is_killed),
	  cmocka_unit_test(the_status_survives_an_ignored_sigchld),
	  cmocka_unit_test(an_interrupt_reaches_the_whole_tree))
