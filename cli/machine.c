/* tally machine: this machine as one file. */
#include "commands.h"
#include "common/context.h"
#include "common/message.h"
#include "output/sink.h"

struct machine_options {
	struct context_options context;
	const char *output;
};

static const struct option_spec option_table[] = {
	OPT(TEXT, 'o', "output", "FILE", struct machine_options, output, "write to FILE"),
	OPT(TEXT, 0, "machine", "FILE", struct machine_options, context.machine,
	    "rewrite a snapshot, checked and sorted"),
	OPT_END,
};

static const struct command_syntax syntax = {
	.name = "machine",
	.usage = "[OPTION...]",
	.description =
		"Write this machine's PMUs, CPUs and tracepoints as a snapshot. Other commands\n"
		"take it with --machine, so a bug report can be replayed anywhere.",
	.examples = "tally machine -o server.sysfs\n"
		    "tally explain --machine server.sysfs cycles",
	.options = option_table,
};

static struct tally_error *write_machine(int argc, char **argv)
{
	AUTO_MACHINE struct tally_machine *machine = NULL;
	AUTO_ERROR struct tally_error *left_out = NULL;
	AUTO_TEXT struct text out = { 0 };
	struct machine_options options = { 0 };
	char **operands;

	TRY(options_parse(&syntax, &options, argc, argv, &operands));
	if (*operands)
		return error_with_remedy(error_input("unexpected '%s'", *operands),
					 "name the output with -o");
	TRY(context_open_machine(&options.context, &machine));
	TRY(snapshot_write(machine, &out, &left_out));
	if (left_out)
		note("tracepoints are left out: %s", tally_error_message(left_out));
	return sink_write_whole(options.output, &out);
}

int machine_main(int argc, char **argv)
{
	return report_error(write_machine(argc, argv));
}
