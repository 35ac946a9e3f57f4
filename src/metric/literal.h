/* Facts about the machine that formulas name with #. */
#pragma once

#include "machine/machine.h"
#include "metric/formula.h"

struct literal_context {
	struct tally_machine *machine;
	bool system_wide; /* every CPU is counted */
};

/* `name` lacks the #. A fact that the machine does not give is missing, which is no error. */
MUST_CHECK struct tally_error *literal_value(const struct literal_context *context,
					     const char *name, struct quantity *value);

bool smt_is_on(const struct tally_machine *machine);
