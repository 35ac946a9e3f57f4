/* From the commands as typed to what is run. */
#pragma once

#include "compare/comparison.h"

/*
 * Sets each contender's argv. A shell's start-up would dilute the change, so plain commands run
 * directly. If one needs a shell all get one, to keep the comparison fair.
 */
MUST_CHECK struct tally_error *split_commands(struct comparison *comparison);
