/* A count, and how far it can be trusted. */
#ifndef TALLY_READING_H
#define TALLY_READING_H

#include <stdint.h>

/* Statuses below TALLY_IMPLAUSIBLE come with a value; the others, and any added later, do not. */
enum tally_status {
	TALLY_EXACT = 0,
	TALLY_ESTIMATED = 1,     /* it shared a counter, and was scaled up to the whole time */
	TALLY_PARTIAL = 2,       /* some of the work was not counted */
	TALLY_IMPLAUSIBLE = 3,   /* the counter went backwards */
	TALLY_NOT_COUNTED = 4,   /* it never got a counter */
	TALLY_NOT_SUPPORTED = 5, /* the machine cannot count it */
	TALLY_NOT_PERMITTED = 6, /* it could, for a more privileged caller */
};

enum tally_reading_flag {
	TALLY_EMULATED = 1 << 0,  /* from the software PMU */
	TALLY_USER_ONLY = 1 << 1, /* the kernel's share is left out */
	TALLY_IDLE = 1 << 2,      /* zero because the task did not run */
	TALLY_INFLATED = 1 << 3,  /* a time or a kernel's count that includes the translation */
	TALLY_MODELLED = 1 << 4,  /* emulated, and from a model of a processor */
};

/* The strings live as long as whatever gave the reading. */
struct tally_reading {
	const char *name;
	const char *unit; /* of `value`; "" for plain counts */
	const char *note; /* why it is not simply exact, or NULL */
	double value;     /* `count` in `unit`; NaN where the status has no value */
	uint64_t count;   /* `raw`, scaled up if the status is TALLY_ESTIMATED */
	uint64_t raw;
	uint64_t time_enabled; /* nanoseconds */
	uint64_t time_running; /* the part of that spent on a counter */
	enum tally_status status;
	uint32_t flags; /* of enum tally_reading_flag */
	uint64_t reserved[2];
};

#endif
