/* Each thread's last taken branches. It is read in the cache, or under the lock. */
#pragma once

#include "translator/core/tool.h"

/* Whether all code records its branches, rather than only lone blocks once a sample is due. */
bool ring_is_inline(void);

/* Whether a block ends in a branch of a type that is recorded. */
bool ring_takes_branch_of(const struct block *block);

/* What is recorded from now on does not follow on from what is there. */
void ring_break(struct thread *thread);

/* Copies up to `depth` branches, newest first, and returns how many. */
size_t ring_read(const struct thread *thread, struct perf_branch_entry *branches, size_t depth);
