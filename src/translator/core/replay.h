/*
 * Routines that run entries of a trace through a model, as model_run_entry() would. Each is made
 * for a path of units, which it follows for as long as the trace does. It does inline what happens
 * when all hits and is foreseen, and ends with a jump to the next entry's routine.
 */
#pragma once

#include "model/model.h"

enum {
	LEG_LIMIT = 12,
	ROUTINE_BYTE_LIMIT = LEG_LIMIT * (8 << 10), /* in each of the two areas */
	REPORT_SUM_LIMIT = 32,
};

/* What the routines of one process have in common. */
struct replayer {
	const struct model_options *options;
	uint8_t *end;      /* this and the next: where the next routine goes, and its rarer paths */
	uint8_t *rare_end; /* within 2 GiB of all the others */
	bool extracts_bits; /* only if arch_can_extract_bits() */

	/* The caller sets the above and this. For a unit with no routine; it returns the entry to
	 * go on at. */
	const uint64_t *(*run_plainly)(struct model *model, const uint64_t *entry);

	void (*replay)(struct model *model, const uint64_t *entry); /* these are for the options */
	const void *last_routine;
	const void *plain_routine; /* it calls run_plainly() */
	const void *plain_ending;  /* this and the next: the architecture's */
	const uint8_t *thunks[12][2];
};

/* What a routine does in place of the listener's ran(). */
struct routine_report {
	bool calls_listener;  /* then it has no sums, which would not be added in time */
	bool leaves_odometer; /* in the entry's last word, once `distance` has been added to it */
	uint64_t distance;
	size_t sum_count;
	struct report_sum {
		int32_t offset; /* of an int64_t, from model.sums */
		uint32_t amount;
	} sums[REPORT_SUM_LIMIT];
	void (*then)(struct model *model, const uint64_t *next_entry); /* or NULL */
};

/* Whether this processor has an instruction that makes checks shorter. */
bool arch_can_extract_bits(void);

/* Writes what the routines share, and fills in the rest of the struct. */
void arch_start_replayer(struct replayer *replayer);

/* One unit of a path. */
struct leg {
	const struct unit *unit;
	struct routine_report report;
	const struct unit_slot *next; /* what is expected to follow; NULL only for the last */
	bool wavers;                  /* its conditional branch is unlikely to be steady */
};

/* If the last leg has a `next`, that has a routine already, or is the path's own start. */
const void *arch_write_routine(struct replayer *replayer, const struct leg *legs, size_t count);
