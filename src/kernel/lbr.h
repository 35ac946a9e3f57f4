/* Keeps the last branch record running on every CPU: it runs only while an event asks for it. */
#pragma once

#include "machine/machine.h"

/* All zeroes is stopped. */
struct lbr {
	ARRAY(int) fds;
};

/* User branches are always recorded. After a failure too, it is to be stopped. */
MUST_CHECK struct tally_error *lbr_start(struct lbr *lbr, struct tally_machine *machine,
					 bool with_kernel);
void lbr_stop(struct lbr *lbr);
