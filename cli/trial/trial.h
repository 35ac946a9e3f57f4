/*
 * Runs commands to measure them. Events of the software PMU come from a translated run and all
 * else from a native one, so that no time, page fault or byte of memory is the translator's.
 */
#pragma once

#include "common/context.h"
#include "trial/functions.h"
#include "trial/gauge.h"
#include "trial/streams.h"

struct trial_options {
	struct context_options context;
	string_list events;
	const char *output;
	bool show_output;
	bool json;
	bool markdown;
	bool passes_input; /* a pipe or terminal on standard input; a file always is, rewound */
};

/* For the option table of a command whose settings start with their trial_options. */
/* clang-format off */
#define OPTS_TRIAL                                                                                \
	OPT_HEADING("Counting"),                                                                  \
	OPT(LIST, 'e', "event", "EVENTS", struct trial_options, events, "the events to count"),   \
	OPTS_SOURCE(struct trial_options),                                                        \
	OPT_ASLR(struct trial_options),                                                           \
	OPTS_MACHINE(struct trial_options),                                                       \
	OPT_HEADING("Output"),                                                                    \
	OPT(FLAG, 0, "json", NULL, struct trial_options, json, "write JSON"),                     \
	OPT(FLAG, 0, "markdown", NULL, struct trial_options, markdown, "write Markdown"),         \
	OPT(TEXT, 'o', "output", "FILE", struct trial_options, output, "write the report there"), \
	OPT(FLAG, 0, "show-output", NULL, struct trial_options, show_output,                      \
	    "let the command's output through")
/* clang-format on */

enum {
	TRIAL_RUN_LIMIT = 10000
};

/* All zeroes is closed. */
struct trial {
	ARRAY(struct gauge) gauges; /* one an event name; a run may add to what they say */
	struct tally_events *events;
	struct tally_events *native_events; /* those that are not the software PMU's */
	struct streams streams;
	bool aslr;
	bool may_translate; /* there is a software PMU, and --source allows it */
	int start_failure;  /* 126 or 127 once a command could not be started */
};

struct run_cost {
	uint64_t wall_ns;
	uint64_t peak_bytes; /* of the largest process */
};

/* Opens no counter yet. */
MUST_CHECK struct tally_error *trial_open(struct trial *trial, struct trial_options *options);

/* The index of the gauge that `event` adds to, or the number of gauges if it has none. */
size_t trial_gauge_of(const struct trial *trial, const struct tally_event *event);

/*
 * Each sets its own gauges' places in `counts`. It is an error if the command fails, or if an event
 * could not be counted in full. `functions` may be NULL.
 */
MUST_CHECK struct tally_error *trial_run_native(struct trial *trial, char *const argv[],
						uint64_t *counts, struct run_cost *cost);
MUST_CHECK struct tally_error *trial_run_translated(struct trial *trial, char *const argv[],
						    uint64_t *counts,
						    struct function_counts *functions);

/* A run just for the functions: exact if it may translate, and otherwise sampled. */
MUST_CHECK struct tally_error *trial_profile(struct trial *trial, char *const argv[],
					     struct function_counts *functions);

/* Whether instructions can be counted at all, from the sources that `options` allow. */
bool trial_has_instructions(const struct trial_options *options);

/* Closes the trial, reports `error` if there is one, and returns the exit status. */
int trial_finish(struct trial *trial, struct tally_error *error);
