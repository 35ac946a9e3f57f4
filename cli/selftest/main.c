/* tally selftest: are this machine's counters right? */
#include <signal.h>

#include "base/helper_path.h"
#include "commands.h"
#include "common/context.h"
#include "common/message.h"
#include "output/sink.h"
#include "selftest/selftest.h"
#include "selftest/workload/known.h"

struct selftest_options {
	struct context_options context;
	const char *output;
	bool json;
};

static const struct option_spec option_table[] = {
	OPT(TEXT, 0, "source", "auto|kernel|soft", struct selftest_options, context.source,
	    "test only this source; auto is both (or TALLY_SOURCE)"),
	OPT(FLAG, 0, "soft", NULL, struct selftest_options, context.soft,
	    "short for --source soft"),
	OPT(TEXT, 0, "machine", "FILE", struct selftest_options, context.machine,
	    "use a snapshot from 'tally machine' in place of /sys"),
	OPT(FLAG, 0, "json", NULL, struct selftest_options, json,
	    "print JSON, with this machine's snapshot"),
	OPT(TEXT, 'o', "output", "FILE", struct selftest_options, output, "write to FILE"),
	OPT_END,
};

static const struct command_syntax syntax = {
	.name = "selftest",
	.usage = "[OPTION...]",
	.description = "Run work of known size through each source of counts, and compare.\n"
		       "The exit status is 1 if a check fails.",
	.examples = "tally selftest\n"
		    "tally selftest --json -o selftest.json",
	.options = option_table,
};

static struct tally_error *check_kernel(struct selftest *test)
{
	struct subject subject = { test, SOURCE_MODE_KERNEL };

	TRY(check_counting(&subject));
	TRY(check_sampling(&subject));
	for (size_t i = 0; i < test->machine->core_pmu_count; i++) {
		subject.core = test->machine->pmus.items[i];
		TRY(check_counting(&subject));
		TRY(check_sampling(&subject));
		TRY(check_multiplexing(&subject));
		TRY(check_topdown(&subject));
		TRY(check_branches(&subject));
	}
	return NULL;
}

static struct tally_error *check_soft(struct selftest *test)
{
	struct subject subject = { test, SOURCE_MODE_SOFT };

	TRY(check_counting(&subject));
	TRY(check_sampling(&subject));
	return check_branches(&subject);
}

static struct tally_error *format(const struct selftest *test, bool json, struct text *out)
{
	AUTO_ERROR struct tally_error *left_out = NULL;
	AUTO_TEXT struct text snapshot = { 0 };

	if (!json) {
		selftest_format_text(test, out);
		return NULL;
	}
	TRY(snapshot_write(test->machine, &snapshot, &left_out));
	selftest_format_json(test, text_string(&snapshot), out);
	return text_check(&snapshot);
}

static void selftest_free(struct selftest *test)
{
	array_free(&test->findings);
	arena_free(&test->arena);
	tally_machine_close(test->machine);
}

static struct tally_error *run(int argc, char **argv, bool *failed)
{
	CLEANUP(selftest_free) struct selftest test = { 0 };
	AUTO_TEXT struct text workload = { 0 };
	AUTO_SINK struct sink sink = { 0 };
	struct selftest_options options = { 0 };
	enum source_mode mode;
	char **operands;

	TRY(options_parse(&syntax, &options, argc, argv, &operands));
	if (*operands)
		return error_with_remedy(error_input("unexpected '%s'", *operands),
					 "selftest brings its own work");
	TRY(context_source_mode(&options.context, &mode));
	TRY(context_open_machine(&options.context, &test.machine));
	TRY(machine_load_pmus(test.machine));
	TRY(helper_path(WORKLOAD_PROGRAM, &workload));
	TRY(sink_open(&sink, options.output, false, STDOUT_FILENO));
	test.workload = workload.bytes;
	test.snapshot = options.context.machine;
	signal(SIGCHLD, SIG_DFL); /* if it was ignored, the work's exit status would be lost */
	if (mode != SOURCE_MODE_SOFT)
		TRY(check_kernel(&test));
	if (mode != SOURCE_MODE_KERNEL)
		TRY(check_soft(&test));
	*failed = selftest_count(&test, VERDICT_FAIL);
	TRY(format(&test, options.json, &sink.text));
	return sink_close(&sink);
}

int selftest_main(int argc, char **argv)
{
	bool failed = false;
	int status = report_error(run(argc, argv, &failed));

	return status || !failed ? status : EXIT_CHECK_FAILED;
}
