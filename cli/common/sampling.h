/* What record and cpc say at the end of a run. */
#pragma once

#include "sample/run.h"

/* Reports `error`, which may be NULL, and gives tally's exit status. */
int sampling_exit_status(struct tally_error *error, const struct sampler_ending *ending);

/* Warns of lost samples, throttling and work that went unsampled. `remedy` is for losses. */
void note_sampling_gaps(struct sampler *sampler, const char *remedy);
