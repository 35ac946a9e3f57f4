/*
 * A measured command's standard streams. They are the same for every run, and wherever tally's own
 * lead: a program does more work for a terminal than for a file.
 */
#pragma once

#include <stdio.h>

#include "base/error.h"

/* All zeroes is closed. */
struct streams {
	FILE *null;
	FILE *errors;      /* the last run's standard error; NULL if output is let through */
	off_t input_start; /* -1 unless standard input is a file */
	bool passes_input;
	bool failed; /* the last run did, so its errors are worth showing */
};

MUST_CHECK struct tally_error *streams_open(struct streams *streams, bool passes_input,
					    bool show_output);

/* Before each run. */
MUST_CHECK struct tally_error *streams_rewind(struct streams *streams);

/* In the command's process, before exec. `context` is the streams. */
void streams_redirect(void *context);

/* Shows the end of a failed run's standard error first. */
void streams_close(struct streams *streams);
