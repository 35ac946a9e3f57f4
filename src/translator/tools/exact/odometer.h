/*
 * A quicker way to keep a profile of just what valgrind's caches count. One word, the odometer, has
 * the instructions, loads and stores since it was last read, and how many misses wait in the
 * model's backlog. A block that may cross leaves it in the trace. So the models need not stop for
 * crossings, which are taken afterwards in one go.
 */
#pragma once

#include "translator/tools/exact/profiler.h"
#include "translator/tools/units.h"

enum {
	/* These are in the odometer, and then come the misses of two levels, in callgrind's order.
	 */
	ODOMETER_FIELDS = 3,
	ODOMETER_FIELD_BITS = BACKLOG_COUNT_SHIFT / ODOMETER_FIELDS,
	MISS_COLUMNS = 2 * MISS_KIND_COUNT,
	WIDTH_OF_CACHES = ODOMETER_FIELDS + MISS_COLUMNS,

	/* No word of a trace adds more than UNIT_STEP_LIMIT to a field. */
	ODOMETER_PIECE_WORDS = 8192,
};

_Static_assert((ODOMETER_PIECE_WORDS + 2048) * UNIT_STEP_LIMIT < 1 << ODOMETER_FIELD_BITS,
	       "no field overflows, even in the few blocks by which a piece may run over");

/* What it takes to make clocks of the odometer's readings. */
struct trip {
	uint64_t start[WIDTH_OF_CACHES];
	uint64_t misses[BACKLOG_LIMIT +
			1]; /* before each of the backlog's: a field for each column */
};

/* Adds what lies between two readings. */
FOLDED void trip_add(const struct trip *trip, uint64_t from, uint64_t to, uint64_t *sums)
{
	uint64_t distance = to - from;

#pragma GCC unroll 3
	for (size_t i = 0; i < ODOMETER_FIELDS; i++)
		sums[i] += (distance >> i * ODOMETER_FIELD_BITS) % (1 << ODOMETER_FIELD_BITS);
	if (!backlog_count(distance))
		return;

	uint64_t misses = trip->misses[backlog_count(to)] - trip->misses[backlog_count(from)];

#pragma GCC unroll 6
	for (size_t i = 0; i < MISS_COLUMNS; i++)
		sums[ODOMETER_FIELDS + i] += misses >> i * BACKLOG_COUNT_BITS & BACKLOG_LIMIT;
}

void trip_set_clocks(const struct trip *trip, uint64_t reading, uint64_t *clocks);

/* False if the profile has other measures, or may have to act at a crossing. */
bool odometer_start(void);

/* What a block of that shape adds. */
uint64_t odometer_distance(const struct shape *shape);

/* Brings the book up to date, with the crossings before `entry`, and starts again from zero. */
void odometer_read(struct model *model, const uint64_t *entry);
