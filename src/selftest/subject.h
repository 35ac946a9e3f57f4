/* What the checks share: setting up a run of known work, and judging it. */
#pragma once

#include "launch/workload.h"
#include "selftest/selftest.h"
#include "selftest/workload/known.h"

enum {
	HARDWARE_TURNS = 500000000 /* long enough for shared counters to take many turns */
};

struct work_command {
	char *argv[4];
	char size[24];
};

void work_command_init(struct work_command *command, const struct selftest_subject *subject,
		       struct work work);

/* An error if the work did not run to its end. */
MUST_CHECK struct tally_error *work_check_ended(const struct workload *workload);

MUST_CHECK struct tally_error *subject_events(const struct selftest_subject *subject,
					      const char *text, struct tally_events **list);

/* Keeps the calling process on one CPU, of the subject's kind. */
void subject_pin(const struct selftest_subject *subject);

/*
 * Judges a finding by its numbers, and records it. It takes over `error`, which may be NULL: a lack
 * of support or privileges, or a failed system call, is a skip, and any other a failure.
 */
MUST_CHECK struct tally_error *subject_record(const struct selftest_subject *subject,
					      struct selftest_finding finding,
					      struct tally_error *error);

/* An error, for a skip, where the work needs a loop that this architecture lacks. */
MUST_CHECK struct tally_error *work_check_known(struct work work);
