/*
 * The units that blocks are traced as. They outlive the code cache's flushes, since a model looks
 * back over its trace, and no count may depend on when those come. All threads share them.
 * They are dropped only when millions of blocks have filled their room.
 */
#pragma once

#include "model/model.h"
#include "translator/tools/models.h"

enum {
	SHARED_EVENT_COUNT = 3
};

/* Those of unit_share(). */
extern const enum model_event shared_events[SHARED_EVENT_COUNT];

/* It lies just before its unit. */
struct unit_label {
	uint64_t key;
	uint32_t next; /* in its hash bucket */
	uint16_t plain_runs;
	bool may_cross; /* this and the next: in an exact profile */
	uint8_t crossing_kind;
	union {
		uint32_t sites[SHARED_EVENT_COUNT]; /* in a profile; the first is there for its
						       place */
		struct {                            /* in an exact one */
			uint32_t site;
			uint32_t shape;
			uint64_t distance;
		};
	};
};

static inline struct unit_label *label_of(const struct unit *unit)
{
	return (struct unit_label *)(uintptr_t)unit - 1;
}

static inline enum soft_event soft_event_of(enum model_event event)
{
	return (enum soft_event)(STEP_EVENT_COUNT + event);
}

/* Fills in the options' slots and routines; false without memory. */
bool units_start(struct model_options *options);

const struct unit *unit_numbered(uint32_t number);

/* Under the lock. Its number, with `captures` filled in; or 0 if the block need not be traced. */
uint32_t units_find(const struct block *block, const struct instruction *items,
		    struct capture_list *captures);

/* Whether they have run out of room, and the flush that is under way or next is to drop them. */
bool units_lapse(void);
