/* The ring buffer through which the kernel hands over an event's records. */
#pragma once

#include <linux/perf_event.h>

#include "base/error.h"

enum {
	RECORD_SIZE_LIMIT = UINT16_MAX
};

/* Takes one record, which is aligned and lives for the call. */
typedef struct tally_error *record_handler(void *context, const struct perf_event_header *record);

/* All zeroes is unmapped. */
struct ring {
	struct perf_event_mmap_page *control;
	const uint8_t *data;
	size_t size;     /* of the data: a power of two */
	bool has_filled; /* a drain found it so full that a record may not have fitted */
};

/* Returns 0 or an errno, which is EPERM past the limit on locked memory. */
MUST_CHECK int ring_map(struct ring *ring, int fd, size_t size);
void ring_unmap(struct ring *ring);

/*
 * Hands over the records that were there at the call, and frees their room. `spare` has
 * RECORD_SIZE_LIMIT bytes, for a record that wraps around the end.
 */
MUST_CHECK struct tally_error *ring_drain(struct ring *ring, void *spare, record_handler *handler,
					  void *context);
