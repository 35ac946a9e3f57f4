/*
 * A measured command's standard streams. They are the same for every run, and wherever tally's own
 * lead: a program does more work for a terminal than for a file.
 */
#pragma once

#include <stdio.h>

#include "base/text.h"

/* All zeroes is closed. */
struct run_streams {
	FILE *null;
	FILE *errors;      /* the last run's standard error; NULL if output is let through */
	off_t input_start; /* -1 unless standard input is a file */
	bool passes_input;
	bool failed; /* the last run did, so its errors are worth showing */
};

MUST_CHECK struct tally_error *streams_open(struct run_streams *streams, bool passes_input,
					    bool show_output);

/* Before each run. */
MUST_CHECK struct tally_error *streams_rewind(struct run_streams *streams);

/* After each run: its messages go to a file of tally's, and so can meet `ulimit -f`. */
MUST_CHECK struct tally_error *streams_check(const struct run_streams *streams);

/* In the command's process, before exec. `context` is the streams. */
void streams_redirect(void *context);

/* If the last run failed, appends the end of its standard error, as printable lines. */
void streams_failure_messages(const struct run_streams *streams, struct text *out);

void streams_close(struct run_streams *streams);
