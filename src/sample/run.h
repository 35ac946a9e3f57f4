/* Driving an open sampler from its start to its end. */
#pragma once

#include "sample/sampler.h"

struct sampler_hooks {
	/*
	 * Each may be NULL. The first is called once the command runs, the second after each drain.
	 */
	struct tally_error *(*started)(void *context);
	struct tally_error *(*drained)(void *context);
	/* When the next drain is due at the latest, on monotonic_ns(); may be NULL. */
	const uint64_t *deadline_ns;
	void *context;
};

/* How the command fared while it was sampled. */
struct sampler_ending {
	int exit_status; /* as a shell gives it; 0 if it was still running */
	bool cannot_run;
};

/*
 * Starts, drains until the run is over, and finishes. Without a command, an interrupt ends it. A
 * command that is left is sent SIGTERM. `hooks` and `ending` may be NULL.
 */
MUST_CHECK struct tally_error *sampler_run(struct sampler *sampler,
					   const struct sampler_hooks *hooks,
					   struct sampler_ending *ending);
