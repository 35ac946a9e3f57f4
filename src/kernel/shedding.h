/*
 * Tells from side-band records whether a task has shed its events.
 *
 * The kernel takes them away at the exec of a program that is setuid, privileged or unreadable. It
 * does so just after renaming the task and before mapping the program, and reports it as an exit.
 * So the trace is a COMM of an exec and then an EXIT, with no MMAP between.
 */
#pragma once

#include "record/decode.h"
#include "record/order.h"
#include "target/tasks.h"

/* All zeroes has seen nothing. */
struct shedding {
	bool happened;
	bool may_have_missed; /* records were lost */
	struct order order;
	task_list in_exec; /* renamed, and yet to map anything */
	unsigned blind_rounds;
};

/* Takes any record but a sample, from events with comm, mmap, task and times. */
MUST_CHECK struct tally_error *shedding_add(struct shedding *shedding, const struct record *record);

/* After each pass over the rings. With `may_have_lost`, a missing MMAP proves nothing. */
MUST_CHECK struct tally_error *shedding_end_round(struct shedding *shedding, bool may_have_lost);

void shedding_free(struct shedding *shedding);

#define SHEDDING_REASON \
	"the kernel does not follow a setuid, privileged or unreadable program; use -a"
