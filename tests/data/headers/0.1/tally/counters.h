/* Counting a region of one's own code. */
#ifndef TALLY_COUNTERS_H
#define TALLY_COUNTERS_H

#include <stdio.h>

#include <tally/machine.h>
#include <tally/reading.h>

#ifdef __cplusplus
extern "C" {
#endif

/* They count the thread that opened them. Only one thread at a time may use a handle. */
struct tally_counters;

enum tally_counters_flag {
	TALLY_COUNT_CHILDREN = 1 << 0, /* also count the threads and processes started later */
	TALLY_COUNT_STRICT = 1 << 1,   /* fail to open unless every event can be counted */
};

/* Set `size` to sizeof the struct and zero what you do not use. NULL means all defaults. */
struct tally_counters_options {
	size_t size;
	struct tally_machine *machine; /* to resolve names; NULL is this machine */
	uint64_t flags;                /* of enum tally_counters_flag */
};

/*
 * Opens the events, stopped and at zero. One that cannot be counted says so in its reading; the
 * call fails only if none can. On success the caller owns *counters; on failure it is NULL.
 */
TALLY_API struct tally_error *tally_counters_open(const char *events,
						  const struct tally_counters_options *options,
						  struct tally_counters **counters);

/* Counts add up over every stretch from a start to a stop, until a reset. */
TALLY_API struct tally_error *tally_counters_start(struct tally_counters *counters);
TALLY_API struct tally_error *tally_counters_stop(struct tally_counters *counters);
TALLY_API struct tally_error *tally_counters_reset(struct tally_counters *counters);

/*
 * There is one reading for each event as written, in that order, however many PMUs it took; and
 * one for each tracepoint that a pattern matched.
 */
TALLY_API size_t tally_counters_count(const struct tally_counters *counters);

/*
 * Reads one event, or the first `count`, running or stopped. Success allocates nothing, and takes
 * one system call a group, or none where the kernel lets user space read the counters.
 */
TALLY_API struct tally_error *tally_counters_read(struct tally_counters *counters, size_t index,
						  struct tally_reading *reading);
TALLY_API struct tally_error *tally_counters_read_all(struct tally_counters *counters,
						      struct tally_reading *readings, size_t count);

/* Writes a line for each reading, for people to read. */
TALLY_API struct tally_error *tally_counters_print(struct tally_counters *counters, FILE *stream);

/* Takes NULL. */
TALLY_API void tally_counters_close(struct tally_counters *counters);

#ifdef __cplusplus
}
#endif

#endif
