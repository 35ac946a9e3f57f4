/* tally selftest: are this machine's counters right? */
#include "commands.h"
#include "common/context.h"
#include "common/message.h"
#include "output/sink.h"
#include "selftest/command.h"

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

static struct tally_error *run(int argc, char **argv, bool *failed)
{
	CLEANUP(selftest_free) struct selftest test = { 0 };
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
	TRY(sink_open(&sink, options.output, false, STDOUT_FILENO));
	test.snapshot = options.context.machine;
	TRY(selftest_run(&test, mode, check_branches));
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
