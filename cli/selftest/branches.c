/* A snapshot at the end of a long loop, taken by `tally branches`, must hold only that loop. */
#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "base/file.h"
#include "common/message.h"
#include "selftest/command.h"
#include "selftest/subject.h"

enum {
	TURNS = 1000, /* far more than a snapshot holds */
	OUTPUT_LIMIT = 1 << 20,
};

struct output_capture {
	const struct selftest_subject *subject;
	int fd; /* for both standard output and standard error */
};

static void capture_output(void *context)
{
	const struct output_capture *capture = context;

	subject_pin(capture->subject);
	if (dup2(capture->fd, STDOUT_FILENO) < 0 || dup2(capture->fd, STDERR_FILENO) < 0)
		_exit(EXIT_OWN_FAILURE);
}

static struct tally_error *run_branches(const struct selftest_subject *subject, struct text *output)
{
	AUTO_CLOSE int fd = memfd_create("snapshot", MFD_CLOEXEC);
	CLEANUP(workload_destroy) struct workload child = { 0 };
	struct output_capture capture = { subject, fd };
	struct work_command command;
	char path[32];

	if (fd < 0)
		return error_system(errno, "cannot make a file for the snapshot");
	work_command_init(&command, subject, (struct work){ "loop", TURNS });

	char *argv[] = { "/proc/self/exe",
			 "branches",
			 "--json",
			 subject->mode == SOURCE_MODE_SOFT ? "--source=soft" : "--source=kernel",
			 (char *)("--at=" LOOP_FUNCTION "%return"),
			 command.argv[0],
			 command.argv[1],
			 command.argv[2],
			 NULL };

	TRY(workload_fork(&child, &(struct workload_options){ argv, .prepare_child = capture_output,
							      .context = &capture }));
	TRY(workload_start(&child));
	workload_reap(&child, true);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	TRY(file_read(path, OUTPUT_LIMIT, output));
	if (workload_exit_status(&child) != EXIT_OWN_FAILURE)
		return work_check_ended(&child);

	const char *cause = text_string(output);

	cause += strncmp(cause, "tally: ", strlen("tally: ")) ? 0 : strlen("tally: ");
	return error_unsupported("%.*s", (int)strcspn(cause, "\n"), cause);
}

DEFINE_CLEANUP(json_decref, json_t *)

static struct tally_error *take_snapshot(const struct selftest_subject *subject,
					 struct selftest_finding *finding)
{
	AUTO_TEXT struct text output = { 0 };

	TRY(work_check_known((struct work){ "loop" }));
	TRY(run_branches(subject, &output));

	const char *start = strstr(text_string(&output), "{\"");
	CLEANUP(json_decref_p) json_t *snapshot = json_loads(start, JSON_DISABLE_EOF_CHECK, NULL);
	const json_t *branches = json_object_get(snapshot, "branches");

	if (!json_array_size(branches))
		return error_new(TALLY_ERROR_SYSTEM, "the loop left no branches in a snapshot");
	for (size_t i = 0; i < json_array_size(branches); i++) {
		const char *from =
			json_string_value(json_object_get(json_array_get(branches, i), "from_sym"));

		finding->expected++;
		finding->measured += from && !strncmp(from, LOOP_FUNCTION, strlen(LOOP_FUNCTION));
	}
	finding->has_wasted = true;
	finding->wasted = (uint64_t)json_integer_value(json_object_get(snapshot, "wasted"));
	return NULL;
}

struct tally_error *check_branches(const struct selftest_subject *subject)
{
	struct selftest_finding finding = { "branches", .what = "snapshot entries in the loop" };
	struct tally_error *error =
		subject->core && subject->test->snapshot
			? error_unsupported("a snapshot's machine has no branch "
					    "record to read")
			: take_snapshot(subject, &finding);

	return subject_record(subject, finding, error);
}
