/* tally branches: the options, and the choice between the hardware and the software PMU. */
#include <inttypes.h>

#include "branches/run.h"
#include "commands.h"
#include "common/context.h"
#include "common/message.h"
#include "kernel/bpf/protocol.h"
#include "soft/snapshots.h"

struct settings {
	struct context_options context;
	string_list at;
	const char *output;
	struct branches_run run;
};

static const struct option_spec options[] = {
	OPT_HEADING("When"),
	OPT(LIST, 0, "at", "FUNCTION[%return]", struct settings, at,
	    "at its entry or return; kernel:FUNCTION or ./FILE:FUNCTION says where it is"),
	OPT(FLAG, 0, "on-crash", NULL, struct settings, run.on_crash,
	    "when a signal ends a process"),
	OPT(NUMBER, 0, "count", "N", struct settings, run.limit,
	    "take N snapshots at functions (1; 0 for no limit)"),
	OPT(FLAG, 'a', "all-cpus", NULL, struct settings, run.every_process,
	    "in every process (hardware only)"),
	OPT_HEADING("What"),
	OPT(NUMBER, 'n', "depth", "N", struct settings, run.depth,
	    "branches in a snapshot (32; the software PMU goes to 4096)"),
	OPT(TEXT, 0, "source", "auto|kernel|soft", struct settings, context.source,
	    "who records the branches (or TALLY_SOURCE)"),
	OPT(FLAG, 0, "soft", NULL, struct settings, context.soft, "short for --source soft"),
	OPT_ASLR(struct settings),
	OPT(TEXT, 0, "machine", "FILE", struct settings, context.machine,
	    "use a snapshot from 'tally machine' in place of /sys"),
	OPT_HEADING("Output"),
	OPT(FLAG, 0, "json", NULL, struct settings, run.as_json, "one object a snapshot, unfolded"),
	OPT(TEXT, 'o', "output", "FILE", struct settings, output,
	    "write to FILE, not standard output"),
	OPT_END,
};

static const struct command_syntax syntax = {
	.name = "branches",
	.usage = "[OPTION...] [--] [COMMAND...]",
	.description = "Show the last taken branches before a function is entered or returns, or "
		       "before a crash.",
	.examples = "tally branches --at parse_header%return -- ./prog\n"
		    "tally branches --on-crash -n 200 -- ./prog\n"
		    "tally branches --at kernel:vfs_read%return -a",
	.options = options,
	.runs_command = true,
};

static struct tally_error *parse_triggers(struct settings *settings)
{
	struct branches_run *run = &settings->run;
	size_t in_kernel = 0;

	TRY(array_resize(&run->triggers, settings->at.count));
	for (size_t i = 0; i < settings->at.count; i++) {
		struct trigger *trigger = &run->triggers.items[i];

		TRY(trigger_parse(settings->at.items[i], trigger));
		in_kernel += trigger->in_kernel;
		if (!trigger->in_kernel && !trigger->path && !run->argv[0] && run->every_process)
			return error_with_remedy(
				error_input("without a command, '%s' could be in any file",
					    trigger->text),
				"write ./FILE:%s, or kernel:%s", trigger->text, trigger->text);
	}
	run->in_kernel = in_kernel;
	if (in_kernel && in_kernel < settings->at.count + run->on_crash)
		return error_with_remedy(error_input("the kernel's branches would push out those "
						     "before a user function or a crash"),
					 "watch the kernel and user space in separate runs");
	return NULL;
}

static bool needs_hardware(const struct branches_run *run)
{
	return run->in_kernel || run->every_process;
}

static struct tally_error *check_request(const struct branches_run *run, enum source_mode mode)
{
	if (!run->triggers.count && !run->on_crash)
		return error_with_remedy(error_input("nothing says when to take a snapshot"),
					 "give --at FUNCTION, --on-crash, or both");
	if (!run->argv[0] && !run->every_process)
		return error_with_remedy(error_input("there is no command to watch"),
					 "put one after the options, or give -a for every process");
	if (!run->depth || run->depth > SOFT_DEPTH_LIMIT)
		return error_input("-n takes 1 to %d", SOFT_DEPTH_LIMIT);
	if (mode == SOURCE_MODE_SOFT && needs_hardware(run))
		return error_with_remedy(
			error_input(
				run->in_kernel
					? "the software PMU cannot see the kernel"
					: "the software PMU watches only a command that it starts"),
			"use --source kernel, on a CPU with a last branch record");
	if ((mode == SOURCE_MODE_KERNEL || needs_hardware(run)) &&
	    run->depth > HARDWARE_DEPTH_LIMIT)
		return error_with_remedy(
			error_input("hardware keeps at most %d branches", HARDWARE_DEPTH_LIMIT),
			"lower -n; in a command's user functions, --soft goes to %d",
			SOFT_DEPTH_LIMIT);
	return NULL;
}

/* The software PMU takes over if the hardware fails before the command has started. */
static struct tally_error *watch_on_either(struct branches_run *run)
{
	if (run->depth > HARDWARE_DEPTH_LIMIT)
		return watch_on_soft_pmu(run);

	AUTO_ERROR struct tally_error *refusal = watch_on_hardware(run);

	if (!refusal || run->has_started)
		return TAKE(refusal);
	workload_destroy(&run->workload);

	AUTO_ERROR struct tally_error *no_soft_pmu = soft_pmu_available();

	if (no_soft_pmu)
		return error_with_remedy(TAKE(refusal), "the software PMU cannot stand in: %s",
					 tally_error_message(no_soft_pmu));
	if (run->has_lbr)
		note("using the software PMU: %s", tally_error_message(refusal));
	/* What counts now is whether the software PMU comes across each function. */
	array_for_each(trigger, &run->triggers)
		trigger->search.found = false;
	return watch_on_soft_pmu(run);
}

static struct tally_error *watch(struct branches_run *run, enum source_mode mode)
{
	if (mode == SOURCE_MODE_SOFT)
		return watch_on_soft_pmu(run);
	if (mode == SOURCE_MODE_AUTO && !needs_hardware(run))
		return watch_on_either(run);
	/* A wrong name is reported even on a machine that could not have watched the right one. */
	TRY(branches_find_sites(run, NULL, NULL));
	TRY(branches_check_found(run));
	return watch_on_hardware(run);
}

static void note_what_is_missing(const struct branches_run *run)
{
	if (branches_has_enough(run) && !run->on_crash)
		return;
	if (run->lost)
		note("%" PRIu64 " records came too fast and were lost, snapshots among them",
		     run->lost);
	array_for_each(trigger, &run->triggers)
		if (!trigger->has_fired && !branches_has_enough(run))
			note("'%s' never fired; a copy of the function that was inlined does not "
			     "count",
			     trigger->text);
}

static void warn(void *context, const char *message)
{
	(void)context;
	note("%s", message);
}

static struct tally_error *parse_and_watch(struct settings *settings, int argc, char **argv)
{
	struct branches_run *run = &settings->run;
	enum source_mode mode;

	TRY(options_parse(&syntax, settings, argc, argv, &run->argv));
	TRY(context_source_mode(&settings->context, &mode));
	TRY(parse_triggers(settings));
	TRY(check_request(run, mode));
	run->keeps_aslr = settings->context.aslr;
	TRY(context_open_machine(&settings->context, &run->machine));
	TRY(symbolizer_open(&(struct symbolizer_options){ .warn = warn }, &run->symbolizer));
	TRY(tracker_open(&(struct tracker_options){ run->symbolizer, .live = true },
			 &run->tracker));
	TRY(sink_open(&run->sink, settings->output, false, STDOUT_FILENO));
	TRY(watch(run, mode));
	note_what_is_missing(run);
	return sink_close(&run->sink);
}

int branches_main(int argc, char **argv)
{
	struct settings settings = { .run = { .depth = HARDWARE_DEPTH_LIMIT, .limit = 1 } };
	struct branches_run *run = &settings.run;
	int status = report_error(parse_and_watch(&settings, argc, argv));

	if (!status || run->could_not_exec)
		status = workload_exit_status(&run->workload);
	branches_free(run);
	array_free(&settings.at);
	return status;
}
