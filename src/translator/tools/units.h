/*
 * The units that blocks are traced as. They outlive the code cache's flushes, since a model looks
 * back over its trace, and no count may depend on when those come. All threads share them.
 */
#pragma once

#include "translator/tools/counters.h"

enum {
	SHARED_EVENT_COUNT = 3
};

/* Those of unit_share(). */
extern const enum model_event shared_events[SHARED_EVENT_COUNT];

/* It lies just before its unit. */
struct unit_label {
	uint64_t key;
	uint32_t next;                      /* in its hash bucket */
	uint32_t sites[SHARED_EVENT_COUNT]; /* in a profile; the first is there for its place */
};

static inline const struct unit_label *label_of(const struct unit *unit)
{
	return (const struct unit_label *)(const void *)unit - 1;
}

static inline enum soft_event soft_event_of(enum model_event event)
{
	return (enum soft_event)(STEP_EVENT_COUNT + event);
}

/* Returns where they start. `every_block` is traced, even if the model has no use for it. */
const char *units_start(unsigned parts, bool every_block);

/* Under the lock. Its number, with `captures` filled in; or 0 if the block need not be traced. */
uint32_t units_find(const struct block *block, const struct instruction *items,
		    struct capture_list *captures);

/* Whether they have run out of room, and the flush that is under way or next is to drop them. */
bool units_lapse(void);
