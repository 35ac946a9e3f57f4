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
};

static struct tally_error *describe(struct pmu *pmu)
{
	for (unsigned i = 0; i < SOFT_CYCLES; i++) {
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
