/* What record and cpc share: signals, and driving a sampler from its start to its end. */
#pragma once

#include "sample/sampler.h"

struct run_hooks {
	/* Each may be NULL. The first is called once the command runs, the second after each drain.
	 */
	struct tally_error *(*started)(void *context);
	struct tally_error *(*drained)(void *context);
	/* When the next drain is due at the latest, on monotonic_ns(); may be NULL. */
	const uint64_t *deadline_ns;
	void *context;
};

struct run_status {
	int of_command; /* as a shell gives it */
	bool cannot_run;
};

/*
 * From here on an interrupt ends the run in good order, and the command with it, and
 * a failed write is an error. Call it after sampler_open(), so that the command is unaffected.
 */
MUST_CHECK struct tally_error *sampling_catch_signals(void);

MUST_CHECK struct tally_error *sampling_run(struct sampler *sampler, const struct run_hooks *hooks,
					    struct run_status *status);

/* Reports `error`, which may be NULL, and gives tally's exit status. */
int sampling_exit_status(struct tally_error *error, const struct run_status *status);

/* Warns of lost samples, throttling and work that went unsampled. `remedy` is for losses. */
void note_sampling_gaps(struct sampler *sampler, const char *remedy);
