/* Finding and adding the rows of a thread's book. When it is full, what is new goes nowhere. */
#pragma once

#include "translator/tools/exact/profiler.h"

enum {
	/* These follow each other in profiler.buckets. */
	ARC_GUESSES = UINT16_MAX + 1,
	OWN_BUCKETS = 1 << 20,

	USUAL_STEPS = 4,
};

/* arc_row.traits, beside those of the extent that it leads into. */
enum {
	ARC_TO_START = 1 << 8, /* of a function */
	ARC_STAYS = 1 << 9,    /* in one extent */
};

/* For a book that is empty. False without memory. */
bool rows_open(struct profiler *profiler);

struct arc_row *rows_search_arc(struct profiler *profiler, uint32_t gate, uint64_t address);

/* The arc that was last found with the same few bits. Gates that are made together run together. */
static inline uint32_t *arc_guess(const struct profiler *profiler, uint32_t gate, uint64_t address)
{
	return &profiler->buckets[(uint16_t)(gate + address)];
}

/* `address` is that of a crossing. An empty guess leads to a row that matches nothing. */
static inline struct arc_row *rows_arc(struct profiler *profiler, uint32_t gate, uint64_t address)
{
	struct arc_row *arc = (void *)(profiler->rows + *arc_guess(profiler, gate, address));

	if (__builtin_expect(arc->gate == gate && arc->address == address, 1))
		return arc;
	return rows_search_arc(profiler, gate, address);
}

/* From the gate of an arc into a stub, to where that has jumped. */
static inline struct arc_row *rows_onward(struct profiler *profiler, struct arc_row *stub,
					  uint32_t gate, uint64_t target)
{
	struct arc_row *arc = (void *)(profiler->rows + stub->onward);

	if (__builtin_expect(arc->gate == gate && arc->address == target, 1))
		return arc;
	arc = rows_arc(profiler, gate, target);
	stub->onward = (uint32_t)((char *)arc - profiler->rows);
	return arc;
}

uint64_t *rows_search_own(struct profiler *profiler, uint32_t site, size_t position);

static inline uint32_t *own_bucket(const struct profiler *profiler, uint32_t site, size_t position)
{
	return &profiler->buckets[ARC_GUESSES + (site * USUAL_STEPS + position) % OWN_BUCKETS];
}

/* The grains of each measure. */
static inline uint64_t *rows_own(struct profiler *profiler, uint32_t site, size_t position)
{
	struct own_row *own = (void *)(profiler->rows + *own_bucket(profiler, site, position));

	if (__builtin_expect(own->site == site && own->position == position, 1))
		return own->grains;
	return rows_search_own(profiler, site, position);
}

/* If code has been mapped since the last call, each arc is checked before it is used again. */
void rows_follow_mappings(struct profiler *profiler);
