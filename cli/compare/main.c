#include <string.h>

#include "commands.h"
#include "common/message.h"
#include "compare/rounds.h"
#include "compare/words.h"
#include "output/sink.h"

enum {
	FEWEST_RUNS = 3,
	COMMAND_LIMIT = 100,
};

struct settings {
	struct trial_options trial;
	uint64_t runs;
	uint64_t warmups;
	const char *threshold;
	const char *confidence;
	const char *by;
};

static const struct option_spec options[] = {
	OPT(NUMBER, 'r', "runs", "N", struct settings, runs, "measure each command N times (10)"),
	OPT(NUMBER, 0, "repeat", "N", struct settings, runs, NULL),
	OPT(NUMBER, 'w', "warmup", "N", struct settings, warmups, "run each N times first (1)"),
	OPT(TEXT, 0, "threshold", "PERCENT", struct settings, threshold,
	    "the least change that matters (0.1% for counts, 1% for time and memory)"),
	OPT(TEXT, 0, "confidence", "PERCENT", struct settings, confidence,
	    "how often all the intervals hold at once (95%)"),
	OPT(TEXT, 0, "by", "sym", struct settings, by,
	    "show which functions gained or lost instructions"),
	OPTS_TRIAL,
	OPT_END,
};

static const struct command_syntax syntax = {
	.name = "compare",
	.usage = "[OPTION...] 'COMMAND' 'COMMAND'...",
	.description = "Runs the commands in turn, and shows how each differs from the first in "
		       "wall time,\n"
		       "peak memory and events (by default instructions:u and branches:u).",
	.examples = "tally compare './old input' './new input'\n"
		    "tally compare --by sym --markdown ./old ./new\n"
		    "tally compare -r 30 -e page-faults 'gzip -1 < file' 'gzip -9 < file'",
	.options = options,
};

static struct tally_error *check_settings(const struct settings *settings, size_t commands)
{
	if (commands < 2 || commands > COMMAND_LIMIT)
		return error_with_remedy(
			error_input("compare takes 2 to %d commands", COMMAND_LIMIT),
			"quote each one: tally compare './old x' './new x'");
	if (settings->runs < FEWEST_RUNS || settings->runs > TRIAL_RUN_LIMIT)
		return error_with_remedy(
			error_input("--runs takes %d to %d", FEWEST_RUNS, TRIAL_RUN_LIMIT),
			"fewer say nothing of the noise; 'tally stat' counts a single run");
	if (settings->warmups > TRIAL_RUN_LIMIT)
		return error_input("--warmup takes 0 to %d", TRIAL_RUN_LIMIT);
	if (settings->by && strcmp(settings->by, "sym") && strcmp(settings->by, "symbol"))
		return error_with_remedy(error_input("cannot compare by '%s'", settings->by),
					 "--by takes sym");
	return NULL;
}

static struct tally_error *set_up(struct comparison *comparison, const struct settings *settings,
				  char **commands)
{
	for (; *commands; commands++)
		TRY(array_push(&comparison->contenders, (struct contender){ .text = *commands }));
	TRY(check_settings(settings, comparison->contenders.count));
	TRY(parse_percentage("--confidence", settings->confidence, &comparison->confidence));
	if (comparison->confidence < 0.5 || comparison->confidence >= 1)
		return error_input("--confidence must be at least 50%% and below 100%%");
	comparison->runs = settings->runs;
	comparison->warmups = settings->warmups;
	comparison->by_function = settings->by;
	return split_commands(comparison);
}

/* Where nothing can count instructions, time and memory are still worth comparing. */
static struct tally_error *choose_events(struct settings *settings)
{
	bool has_instructions = trial_has_instructions(&settings->trial);

	if (settings->by && !has_instructions)
		return error_with_remedy(
			error_unsupported("--by sym needs instruction counts, and there are none"),
			"'tally doctor' says why");
	if (settings->trial.events.count)
		return NULL;
	if (has_instructions)
		return array_push(&settings->trial.events, "instructions:u,branches:u");
	note("comparing only time and memory; 'tally doctor' says why instructions are missing");
	return NULL;
}

static void comparison_free(struct comparison *comparison)
{
	array_for_each(contender, &comparison->contenders) {
		functions_free(&contender->functions);
		array_free(&contender->changes.list);
	}
	array_free(&comparison->contenders);
	array_free(&comparison->measures);
	arena_free(&comparison->storage);
}

static struct tally_error *compare(struct settings *settings, char **commands, struct trial *trial)
{
	CLEANUP(comparison_free) struct comparison comparison = { 0 };
	AUTO_SINK struct sink sink = { 0 };
	double threshold = -1;

	if (settings->threshold)
		TRY(parse_percentage("--threshold", settings->threshold, &threshold));
	TRY(set_up(&comparison, settings, commands));
	TRY(choose_events(settings));
	TRY(trial_open(trial, &settings->trial));
	TRY(sink_open(&sink, settings->trial.output, false, STDOUT_FILENO));
	TRY(comparison_run(&comparison, trial, threshold, !settings->trial.show_output));
	if (settings->trial.json)
		TRY(comparison_render_json(&comparison, &sink.text));
	else
		TRY(comparison_render(&comparison, settings->trial.markdown, &sink.text));
	return sink_close(&sink);
}

int compare_main(int argc, char **argv)
{
	struct settings settings = { .runs = 10, .warmups = 1, .confidence = "95%" };
	struct trial trial = { 0 };
	char **commands;
	struct tally_error *error = options_parse(&syntax, &settings, argc, argv, &commands)
					    ?: compare(&settings, commands, &trial);
	int status = trial_finish(&trial, error);

	array_free(&settings.trial.events);
	return status;
}
