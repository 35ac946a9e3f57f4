/* Running the commands of a comparison, and judging what they measured. */
#pragma once

#include "compare/comparison.h"
#include "trial/trial.h"

/* Fills in the measures and the series. A negative `threshold` stands for the defaults. */
MUST_CHECK struct tally_error *comparison_run(struct comparison *comparison, struct trial *trial,
					      double threshold, bool show_progress);
