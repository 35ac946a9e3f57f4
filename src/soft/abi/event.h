/* What the software PMU counts. The values are `config` under the PMU named soft. */
#pragma once

#include "base/macros.h"

enum soft_event {
	SOFT_INSTRUCTIONS,
	SOFT_BRANCHES,             /* jumps, calls and returns, taken or not */
	SOFT_CONDITIONAL_BRANCHES, /* jcc, loop and jrcxz, taken or not */
	SOFT_TAKEN_BRANCHES,       /* all branches but the conditional ones that fell through */
	SOFT_CALLS,
	SOFT_RETURNS,
	SOFT_INDIRECT_BRANCHES, /* jumps and calls through a register or memory; no returns */
	SOFT_LOADS,             /* instructions that read memory, the stack included */
	SOFT_STORES,            /* instructions that write memory, the stack included */
	SOFT_SYSCALLS,
	SOFT_ATOMICS,      /* instructions with a lock prefix, and xchg with memory */
	SOFT_STRING_BYTES, /* that rep instructions move, fill or scan, once each */

	/* The rest are modelled. */
	SOFT_CYCLES,
	SOFT_BRANCH_MISSES,
	SOFT_L1D_LOADS,
	SOFT_L1D_LOAD_MISSES,
	SOFT_L1D_STORES,
	SOFT_L1D_STORE_MISSES,
	SOFT_L1I_MISSES,
	SOFT_LLC_LOADS,
	SOFT_LLC_LOAD_MISSES,
	SOFT_LLC_STORES,
	SOFT_LLC_STORE_MISSES,
	SOFT_CACHE_REFERENCES, /* this and the next: of the last level, by data and by code */
	SOFT_CACHE_MISSES,
	SOFT_DTLB_LOAD_MISSES,
	SOFT_EVENT_COUNT,
};

static inline bool soft_event_is_modelled(uint64_t config)
{
	return config >= SOFT_CYCLES && config < SOFT_EVENT_COUNT;
}
