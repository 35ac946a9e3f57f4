/* Adding cells up into a reading: scaling, and keeping track of what went wrong on the way. */
#pragma once

#include <tally/reading.h>

#include "target/count_table.h"

/* What one cell counted over some stretch of time. */
struct delta {
	struct raw_count count;
	enum cell_state state;
	bool went_backwards; /* in some part of the stretch, which `count` leaves out */
	bool is_void;        /* that part is all of it */
};

struct delta delta_between(const struct tally_event *event, const struct cell *before,
			   const struct cell *after);
void delta_extend(const struct tally_event *event, struct delta *total, const struct delta *next);

struct sum {
	uint64_t count; /* scaled */
	struct raw_count raw;
	unsigned marks; /* 0 while no cell has applied */
	unsigned places;
	const char *partial;
	const char *refusal; /* why it could not be opened, if so */
	enum tally_status refused_as;
};

/* The deltas of every event at one place. */
struct place_deltas {
	const struct count_table *table;
	const struct delta *deltas;
	bool on_cpu;
	bool no_scale;
	bool was_off; /* counting was turned off for the whole stretch */
};

/* Adds the events of one line, at one place. */
void sum_add(struct sum *sum, const struct place_deltas *at, const size_t *events, size_t count);

bool sum_has_value(const struct sum *sum);

/* Adds a later run's sum; divide by the number of runs with sum_divide(). */
void sum_merge(struct sum *sum, const struct sum *other);
void sum_divide(struct sum *sum, uint64_t divisor);

/* Fills in all of a reading but its name. The note lives as long as the table. */
void sum_to_reading(const struct sum *sum, const struct tally_event *event,
		    struct tally_reading *reading);
