/* Finding or making the translation of an address. Under the lock; either may flush the cache. */
#pragma once

#include "soft/x86_64/block.h"
#include "soft/x86_64/run.h"

enum arrival {
	ARRIVE_DIRECTLY,
	ARRIVE_INDIRECTLY, /* the next indirect branch to it is to find it too */
	ARRIVE_ALONE,      /* control is to come back after one block */
};

/* NULL if the code at `pc` cannot be run from the cache. */
struct block *translate(uint64_t pc, enum arrival arrival, struct refusal *refusal);
