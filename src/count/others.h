/* The side of <tally/counters.h> that counts others: a command, a process or CPUs. */
#pragma once

#include <tally/counters.h>

#include "count/run.h"
#include "target/target.h"

/* All zeroes counts nobody. */
struct others {
	struct count_run *run;
	struct target target;
	bool has_started, has_ended;
};

/* Whether the options name anyone but the caller. */
bool others_are_named(const struct tally_counters_options *options);

/* Builds *events, which must outlive `others`, and opens them. */
MUST_CHECK struct tally_error *others_open(struct others *others, const char *text,
					   const struct tally_counters_options *options,
					   struct tally_events **events);
MUST_CHECK struct tally_error *others_enable(struct others *others, bool enable);

/* Brings the run's table up to date. After the end it stands still. */
MUST_CHECK struct tally_error *others_read(struct others *others);

/* Until they have ended, or the monotonic time `deadline`. */
MUST_CHECK struct tally_error *others_wait(struct others *others, uint64_t deadline);
void others_close(struct others *others);
