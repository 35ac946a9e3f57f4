/* What the software PMU counts. The values are `config` under the PMU named soft. */
#pragma once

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
	SOFT_EVENT_COUNT,
};
