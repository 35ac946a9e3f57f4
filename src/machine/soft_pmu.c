/* The software PMU, described as sysfs would describe it. */
#include "machine/machine.h"
#include "soft/abi/event.h"

static const char *const events[SOFT_EVENT_COUNT][2] = {
	[SOFT_INSTRUCTIONS] = { "instructions", "Instructions completed; a rep counts once" },
	[SOFT_BRANCHES] = { "branches", "Jumps, calls and returns, taken or not" },
	[SOFT_CONDITIONAL_BRANCHES] = { "conditional-branches", "Conditional jumps, taken or not" },
	[SOFT_TAKEN_BRANCHES] = { "taken-branches", "Branches that were taken" },
	[SOFT_CALLS] = { "calls", "Direct and indirect calls" },
	[SOFT_RETURNS] = { "returns", "Returns" },
	[SOFT_INDIRECT_BRANCHES] = { "indirect-branches", "Jumps and calls through a pointer" },
	[SOFT_LOADS] = { "loads", "Instructions that read memory" },
	[SOFT_STORES] = { "stores", "Instructions that write memory" },
	[SOFT_SYSCALLS] = { "syscalls", "System calls" },
	[SOFT_ATOMICS] = { "atomics", "Locked instructions" },
	[SOFT_STRING_BYTES] = { "string-bytes", "Bytes that rep instructions move or scan" },
	[SOFT_CYCLES] = { "cycles", "Cycles, from a cost model" },
	[SOFT_BRANCH_MISSES] = { "branch-misses", "Branches that were mispredicted" },
	[SOFT_L1D_LOADS] = { "L1-dcache-loads", "Reads of the level 1 data cache" },
	[SOFT_L1D_LOAD_MISSES] = { "L1-dcache-load-misses", "Level 1 misses of reads" },
	[SOFT_L1D_STORES] = { "L1-dcache-stores", "Writes to the level 1 data cache" },
	[SOFT_L1D_STORE_MISSES] = { "L1-dcache-store-misses", "Level 1 misses of writes" },
	[SOFT_L1I_MISSES] = { "L1-icache-load-misses", "Level 1 misses of code" },
	[SOFT_LLC_LOADS] = { "LLC-loads", "Reads that reached the last-level cache" },
	[SOFT_LLC_LOAD_MISSES] = { "LLC-load-misses", "Last-level misses of reads" },
	[SOFT_LLC_STORES] = { "LLC-stores", "Writes that reached the last-level cache" },
	[SOFT_LLC_STORE_MISSES] = { "LLC-store-misses", "Last-level misses of writes" },
	[SOFT_CACHE_REFERENCES] = { "cache-references",
				    "Last-level accesses, by data and by code" },
	[SOFT_CACHE_MISSES] = { "cache-misses", "Last-level misses, by data and by code" },
	[SOFT_DTLB_LOAD_MISSES] = { "dTLB-load-misses", "Reads that missed the data TLB" },
};

static struct tally_error *describe(struct pmu *pmu)
{
	for (unsigned i = 0; i < SOFT_EVENT_COUNT; i++) {
		struct pmu_alias alias = {
			.name = events[i][0],
			.description = events[i][1],
			.terms = arena_printf(&pmu->machine->arena, "config=%u", i),
			.unit = "",
			.scale = 1,
		};

		TRY(alias.terms ? pmu_add_alias(pmu, &alias) : error_no_memory());
	}
	pmu->aliases_listed = pmu->formats_loaded = true;
	return NULL;
}

struct tally_error *machine_soft_pmu(struct tally_machine *machine, struct pmu **pmu)
{
	if (!machine->soft_pmu) {
		machine->soft_pmu = arena_alloc(&machine->arena, sizeof(**pmu));
		if (!machine->soft_pmu)
			return error_no_memory();
		*machine->soft_pmu = (struct pmu){ machine, "soft", .type = SOFT_PMU_TYPE };
	}
	*pmu = machine->soft_pmu;
	return (*pmu)->aliases_listed ? NULL : describe(*pmu);
}
