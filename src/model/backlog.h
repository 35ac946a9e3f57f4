/*
 * Misses of the first level that the last has not seen yet. Its table is too large for the host's
 * caches, and unless the model keeps time, nothing need wait for its answers. So each miss only
 * has its set fetched, and they are looked up later, many at once.
 */
#pragma once

#include "model/lru.h"

enum {
	BACKLOG_COUNT_BITS = 10,
	BACKLOG_COUNT_SHIFT = 64 - BACKLOG_COUNT_BITS,
	BACKLOG_LIMIT = (1 << BACKLOG_COUNT_BITS) - 1,
};

enum miss_kind {
	MISS_OF_FETCH,
	MISS_OF_LOAD,
	MISS_OF_STORE,
	MISS_KIND_COUNT,
};

struct miss {
	uint64_t line;
	uint32_t header; /* this and the next: of its entry, and its step */
	uint8_t position;
	uint8_t kind;
	bool is_first; /* of its access or its instruction, which counts once at each level */
	bool is_last;  /* once looked up: it counts as a miss of the last level */
};

/* All zeroes is empty. */
struct backlog {
	uint64_t odometer;    /* its top bits count the misses; the rest are the listener's */
	bool has_missed_last; /* the latest access or instruction to be looked up */
	struct miss misses[BACKLOG_LIMIT];
};

static inline size_t backlog_count(uint64_t odometer)
{
	return odometer >> BACKLOG_COUNT_SHIFT;
}

/* Returns whether it is full now. */
static inline bool backlog_add(struct backlog *backlog, const struct lru *last, struct miss miss)
{
	size_t count = backlog_count(backlog->odometer);

	__builtin_prefetch(lru_newest(last, miss.line));
	backlog->misses[count] = miss;
	backlog->odometer += UINT64_C(1) << BACKLOG_COUNT_SHIFT;
	return count + 1 == BACKLOG_LIMIT;
}
