/* Giving each unit that runs often a routine. Where there is no room for one, it runs plainly. */
#pragma once

#include "translator/tools/units.h"

/* Fills in the options' `replay` and `last_routine`, and returns the routine that units start with.
 */
const void *routines_start(struct model_options *options);

/* For a fork's child, whose other threads may have been writing one. */
void routines_unlock(void);

/* With every unit. No thread is in the cache. */
void routines_drop(void);
