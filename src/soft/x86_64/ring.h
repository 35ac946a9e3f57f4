/* Each thread's last taken branches. It is read in the cache, or under the lock. */
#pragma once

#include "soft/x86_64/block.h"
#include "soft/x86_64/thread.h"

/* A shallow ring is kept small, so that it stays in the processor's cache. */
struct ring_shape {
	bool byte_head; /* the head wraps at 8 bits rather than 16 */
	uint8_t stride; /* of the head, for each branch */
	uint8_t shift;  /* that makes the head an offset */
};

struct ring_shape ring_shape(void);

/* Whether all code records its branches, rather than only lone blocks once a sample is due. */
bool ring_is_inline(void);

/* The branch that ends `block` has been taken. */
void ring_record(struct thread *thread, const struct block *block, uint64_t target);

/* What is recorded from now on does not follow on from what is there. */
void ring_break(struct thread *thread);
void ring_clear(struct thread *thread);

/* Replaces the numbers of blocks, which a flush is about to end, by addresses. */
void ring_resolve(struct thread *thread);

/* Copies up to `depth` branches, newest first, and returns how many. */
size_t ring_read(const struct thread *thread, struct perf_branch_entry *branches, size_t depth);
