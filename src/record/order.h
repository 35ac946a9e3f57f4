/*
 * Puts the records of several rings into time order. All zeroes is an empty queue.
 *
 * A round is one pass over all the rings. A record written during a pass may be missed by it, but
 * not by the next, so whatever is no newer than the round before last has no predecessor to come.
 */
#pragma once

#include "base/array.h"

struct queued_record {
	const void *owner; /* the caller's: the event, say */
	uint64_t offset;   /* in its file */
	uint64_t time;
	size_t size;
	_Alignas(uint64_t) uint8_t bytes[];
};

/* A ring's records are in order already, so they are kept in runs, and only the runs are sorted. */
struct order_entry {
	uint64_t time, arrival; /* of the run's next record, and of the run */
	struct order_run *run;
};

struct order {
	ARRAY(struct order_entry) heap;
	struct order_run *filling, *spent;
	uint64_t arrivals, newest, newest_last_round;
	uint64_t safe_time; /* records up to this time may leave */
	size_t held_bytes;
	bool has_rounds;
	uint64_t forced_time; /* of the last record that left early, for lack of room */
	uint64_t misplaced;   /* records that came in too late because of that */
};

/* Copies a record in. Records of equal time keep their order. */
MUST_CHECK struct tally_error *order_push_from(struct order *order, uint64_t offset, uint64_t time,
					       const void *owner, const void *bytes, size_t size);

/* The same for a record that is in no file. */
#define order_push(order, time, owner, bytes, size) \
	order_push_from(order, 0, time, owner, bytes, size)

void order_end_round(struct order *order);

/* No more records will come: all may leave. */
void order_finish(struct order *order);

/* The oldest record, if it may leave, or NULL. Valid until the next call. */
const struct queued_record *order_pop(struct order *order);

void order_free(struct order *order);
