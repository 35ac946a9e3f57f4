/* The machine that a recording was made on, as far as its header tells: topology and PMUs. */
#pragma once

#include "machine/machine.h"
#include "perfdata/header.h"

/* What a damaged or missing feature would have said is left out. */
MUST_CHECK struct tally_error *recorded_machine_open(const struct perfdata_header *header,
						     struct tally_machine **machine);
