/* Finding or making the translation of an address. Under the lock. */
#pragma once

#include "translator/core/run.h"

enum arrival {
	ARRIVE_DIRECTLY,
	ARRIVE_INDIRECTLY, /* the next indirect branch to it is to find it too */
	ARRIVE_ALONE,      /* control is to come back after one block */
};

/* NULL if the code at `pc` cannot be run from the cache. It may flush the cache. */
struct block *translate(uint64_t pc, enum arrival arrival, struct refusal *refusal);

/* Leads a side exit to `target`, which translate() has just given. */
void translate_side_exit(struct block *source, size_t turn, struct block *target);
