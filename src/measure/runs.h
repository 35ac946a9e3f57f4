/* What every kind of run does before it starts, and once all its processes have ended. */
#pragma once

#include "measure/trial.h"

MUST_CHECK struct tally_error *run_prepare(struct trial *trial);

/* Fails unless the command ran to its end, and succeeded. */
MUST_CHECK struct tally_error *run_check_ending(struct trial *trial,
						const struct workload *workload);
