#include <string.h>

#include "base/file.h"
#include "check/findings.h"
#include "check/measure.h"
#include "commands.h"
#include "common/message.h"
#include "output/sink.h"

struct settings {
	struct trial_options trial;
	const char *save;
	const char *against;
	const char *tolerance;
	uint64_t runs;
};

static const struct option_spec options[] = {
	OPT(TEXT, 0, "save", "FILE", struct settings, save,
	    "write the counts as a baseline; with --against, only if they pass"),
	OPT(TEXT, 0, "against", "FILE", struct settings, against, "the baseline to hold them to"),
	OPT(TEXT, 0, "tolerance", "PERCENT", struct settings, tolerance,
	    "how far a count may rise (0.1%)"),
	OPT(NUMBER, 'r', "runs", "N", struct settings, runs, "take the median of N runs (1)"),
	OPT(NUMBER, 0, "repeat", "N", struct settings, runs, NULL),
	OPTS_TRIAL,
	OPT_END,
};

static const struct command_syntax syntax = {
	.name = "check",
	.usage = "[OPTION...] --save FILE | --against FILE [--] COMMAND [ARGUMENT...]",
	.description = "Saves a command's counts, or exits with 1 if they rose above those saved.\n"
		       "The events are the baseline's, or for a new one instructions:u.",
	.examples = "tally check -e instructions:u --save base.json -- ./bench\n"
		    "tally check -e instructions:u --against base.json --tolerance 0.1% -- ./bench",
	.options = options,
	.runs_command = true,
};

static struct tally_error *check_settings(const struct settings *settings, char **command)
{
	const char *output = settings->trial.output;

	if (!settings->save && !settings->against)
		return error_with_remedy(error_input("check needs --save or --against"),
					 "save a baseline first, and then check against it");
	if (settings->save && !strcmp(settings->save, "-"))
		return error_with_remedy(error_input("--save cannot write to standard output"),
					 "name a file; --json prints the counts");
	if (!*command)
		return error_with_remedy(error_input("check needs a command"),
					 "put it last, after --");
	if (!settings->runs || settings->runs > TRIAL_RUN_LIMIT)
		return error_input("--runs takes 1 to %d", TRIAL_RUN_LIMIT);
	if (file_is_same(output, settings->save) || file_is_same(output, settings->against))
		return error_with_remedy(
			error_input("-o would overwrite the baseline '%s'", output),
			"-o is for the report; give it another name");
	return NULL;
}

static struct tally_error *choose_events(string_list *events, const struct baseline *before)
{
	if (events->count)
		return NULL;
	if (before->selection)
		return array_push(events, before->selection);
	for (size_t i = 0; i < before->events.count; i++)
		TRY(array_push(events, before->events.items[i].gauge.name));
	return events->count ? NULL : array_push(events, "instructions:u");
}

/* Before the command runs, which may take long. */
static struct tally_error *refuse_mismatch(const struct baseline *before,
					   const struct baseline *now, const struct trial *trial)
{
	for (size_t i = 0; i < trial->gauges.count; i++)
		TRY(check_comparable(before, now, &trial->gauges.items[i]));
	return NULL;
}

static struct tally_error *check(struct settings *settings, char **command, struct trial *trial,
				 struct findings *findings)
{
	AUTO_BASELINE struct baseline before = { 0 }, now = { 0 };
	AUTO_SINK struct sink sink = { 0 };

	TRY(check_settings(settings, command));
	TRY(parse_percentage("--tolerance", settings->tolerance, &findings->tolerance));
	if (settings->against)
		TRY(baseline_load(&before, settings->against));
	TRY(choose_events(&settings->trial.events, &before));
	TRY(trial_open(trial, &settings->trial));
	TRY(describe_circumstances(&now, trial, command));
	TRY(describe_selection(&now, trial, &settings->trial.events));
	if (settings->against)
		TRY(refuse_mismatch(&before, &now, trial));
	TRY(sink_open(&sink, settings->trial.output, false, STDOUT_FILENO));
	TRY(measure_counts(&now, trial, command, settings->runs));
	TRY(findings_make(findings, settings->against ? &before : NULL, &now));
	if (settings->save && !findings->regressed) {
		TRY(baseline_save(&now, settings->save));
		findings->saved_to = settings->save;
	}
	if (settings->trial.json)
		TRY(findings_render_json(findings, &sink.text));
	else
		TRY(findings_render(findings, settings->trial.markdown, &sink.text));
	return sink_close(&sink);
}

int check_main(int argc, char **argv)
{
	struct settings settings = { .tolerance = "0.1%", .runs = 1, .trial.passes_input = true };
	CLEANUP(findings_free) struct findings findings = { 0 };
	struct trial trial = { 0 };
	char **command;
	struct tally_error *error = options_parse(&syntax, &settings, argc, argv, &command)
					    ?: check(&settings, command, &trial, &findings);
	int status = trial_finish(&trial, error);

	array_free(&settings.trial.events);
	return status ?: findings.regressed ? EXIT_CHECK_FAILED : 0;
}
