/* libtally: Linux performance counters in perf's event language. See libtally(3). */
#ifndef TALLY_TALLY_H
#define TALLY_TALLY_H

#include <tally/counters.h>
#include <tally/error.h>
#include <tally/events.h>
#include <tally/machine.h>
#include <tally/reading.h>
#include <tally/sampler.h>

#endif
