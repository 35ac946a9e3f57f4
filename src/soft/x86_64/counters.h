/* Each thread's counters, and the sites that give them their meaning. */
#pragma once

#include "soft/x86_64/block.h"
#include "soft/x86_64/thread.h"

/* The thread's slot in the session is mapped a second time, just after its struct. */
static inline struct slot counters_of(struct thread *thread)
{
	int64_t *values = (void *)(thread + 1);

	return (struct slot){ values, values + process.view.sizes.site_limit };
}

/* `number` is from counters_record_number() before an exec, or 0 for a new thread. */
void counters_start(struct thread *thread, uint64_t number);

/* Moves the counts into the thread's record, and frees its slot. */
void counters_stop(struct thread *thread);

uint64_t counters_record_number(const struct thread *thread);
void counters_read(struct thread *thread, uint64_t counts[SOFT_EVENT_COUNT]);

/* Whether a step is one of an event. The taking of a conditional branch has a site of its own. */
bool step_counts_as(struct step step, enum soft_event event);

/* True once sites are so scarce that blocks must be single instructions, which share a few. */
bool counters_are_crowded(void);

/* 0 if the block has nothing to count. Under the lock. */
uint32_t counters_block_site(const struct block *block, const struct step *steps);
uint32_t counters_taken_site(uint32_t block_number);

/* Counts some steps of a block once more, or for -1 once less. */
void counters_adjust(struct thread *thread, const struct block *block, size_t first, size_t end,
		     int change);
void counters_adjust_step(struct thread *thread, uint32_t block_site, struct step step, int change);
