/* What the scripted kernel is told: tests/cli/scripted.py writes it, and documents it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	PMU_LIMIT = 128,
	RULE_LIMIT = 128,
	VALUE_LIMIT = 16
};

struct scripted_pmu {
	uint32_t type;
	bool is_core;
	bool has_slots;
	bool has_loads_aux; /* mem-loads needs mem-loads-aux */
	bool can_be_named;  /* by the high bits of a generic event */
	unsigned counters;
	unsigned held;    /* of those, by the NMI watchdog */
	unsigned percent; /* of a task's time spent on this kind of core */
	uint64_t cpus;    /* a bit for each CPU that it can be opened on */
	int refusal;      /* an errno for every event, or 0 */
};

/* How often an event really happens in the first step, the second...; the last value repeats. */
struct scripted_count {
	uint32_t pmu;
	uint32_t type;
	uint64_t config; /* without the PMU's type in the high bits of a generic event */
	uint64_t config1;
	int64_t values[VALUE_LIMIT];
	size_t value_count;
};

struct script {
	struct scripted_pmu pmus[PMU_LIMIT];
	size_t pmu_count;
	struct scripted_count counts[RULE_LIMIT];
	size_t count_count;
	int offline_cpu;
	unsigned offline_after; /* steps; 0 for never */
	bool has_user; /* or else the caller's own rights hold, and the scripted PMUs allow all */
	int paranoid;
	uint64_t capabilities;
	const char *log;
};

/* Read from the environment on first use. */
const struct script *script_get(void);
