#include "event/generic.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"

#define HARDWARE(id) SOURCE_KERNEL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define SOFTWARE(id) SOURCE_KERNEL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id
#define TOOL(id) SOURCE_TOOL, PERF_TYPE_SOFTWARE, TOOL_##id

const struct generic_event generic_events[] = {
	{ HARDWARE(CPU_CYCLES), "cpu-cycles", "cycles" },
	{ HARDWARE(INSTRUCTIONS), "instructions" },
	{ HARDWARE(CACHE_REFERENCES), "cache-references" },
	{ HARDWARE(CACHE_MISSES), "cache-misses" },
	{ HARDWARE(BRANCH_INSTRUCTIONS), "branch-instructions", "branches" },
	{ HARDWARE(BRANCH_MISSES), "branch-misses" },
	{ HARDWARE(BUS_CYCLES), "bus-cycles" },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), "stalled-cycles-frontend", "idle-cycles-frontend" },
	{ HARDWARE(STALLED_CYCLES_BACKEND), "stalled-cycles-backend", "idle-cycles-backend" },
	{ HARDWARE(REF_CPU_CYCLES), "ref-cycles" },
	{ SOFTWARE(CPU_CLOCK), "cpu-clock" },
	{ SOFTWARE(TASK_CLOCK), "task-clock" },
	{ SOFTWARE(PAGE_FAULTS), "page-faults", "faults" },
	{ SOFTWARE(CONTEXT_SWITCHES), "context-switches", "cs" },
	{ SOFTWARE(CPU_MIGRATIONS), "cpu-migrations", "migrations" },
	{ SOFTWARE(PAGE_FAULTS_MIN), "minor-faults" },
	{ SOFTWARE(PAGE_FAULTS_MAJ), "major-faults" },
	{ SOFTWARE(ALIGNMENT_FAULTS), "alignment-faults" },
	{ SOFTWARE(EMULATION_FAULTS), "emulation-faults" },
	{ SOFTWARE(DUMMY), "dummy" },
	{ SOFTWARE(BPF_OUTPUT), "bpf-output" },
	{ SOFTWARE(CGROUP_SWITCHES), "cgroup-switches" },
	{ TOOL(DURATION_TIME), "duration_time" },
	{ TOOL(USER_TIME), "user_time" },
	{ TOOL(SYSTEM_TIME), "system_time" },
	{ 0 },
};

/* The spellings of each part of a cache event's name, indexed by its number; the usual first. */
typedef const char *const spellings[6];

static spellings caches[PERF_COUNT_HW_CACHE_MAX] = {
	{ "L1-dcache", "l1-d", "l1d", "L1-data" },
	{ "L1-icache", "l1-i", "l1i", "L1-instruction" },
	{ "LLC", "L2" },
	{ "dTLB", "d-tlb", "Data-TLB" },
	{ "iTLB", "i-tlb", "Instruction-TLB" },
	{ "branch", "branches", "bpu", "btb", "bpc" },
	{ "node" },
};
static spellings operations[PERF_COUNT_HW_CACHE_OP_MAX] = {
	{ "load", "loads", "read" },
	{ "store", "stores", "write" },
	{ "prefetch", "prefetches", "speculative-read", "speculative-load" },
};
static spellings results[PERF_COUNT_HW_CACHE_RESULT_MAX] = {
	{ "refs", "Reference", "ops", "access" },
	{ "misses", "miss" },
};

static bool cache_allows(int cache, int operation)
{
	if (cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU)
		return operation == PERF_COUNT_HW_CACHE_OP_READ;
	return cache != PERF_COUNT_HW_CACHE_L1I || operation != PERF_COUNT_HW_CACHE_OP_WRITE;
}

/* What follows `word` at the start of `text`, or NULL. */
static const char *after_word(const char *text, const char *word, enum letter_case letter_case)
{
	size_t length = word ? strlen(word) : 0;

	if (!length || (letter_case == ANY_CASE ? strncasecmp : strncmp)(text, word, length))
		return NULL;
	return text + length;
}

/* Steps over one part of the name and the dash after it, and gives its number or -1. */
static int take_part(const char **text, spellings *parts, int count, enum letter_case letter_case)
{
	for (int part = 0; part < count; part++) {
		for (const char *const *word = parts[part]; *word; word++) {
			const char *rest = after_word(*text, *word, letter_case);

			if (rest && (!*rest || (rest[0] == '-' && rest[1]))) {
				*text = rest + (*rest == '-');
				return part;
			}
		}
	}
	return -1;
}

static bool find_cache(const char *name, enum letter_case letter_case, uint64_t *config)
{
	int cache = take_part(&name, caches, COUNT_OF(caches), letter_case);

	if (cache < 0)
		return false;

	/* Both are optional, and either may come first. */
	int result = take_part(&name, results, COUNT_OF(results), letter_case);
	int operation = take_part(&name, operations, COUNT_OF(operations), letter_case);

	if (result < 0)
		result = take_part(&name, results, COUNT_OF(results), letter_case);
	operation = MAX(operation, PERF_COUNT_HW_CACHE_OP_READ);
	*config = (uint64_t)(cache | operation << 8 | MAX(result, 0) << 16);
	return !*name && cache_allows(cache, operation);
}

static bool is_word(const char *text, const char *word, enum letter_case letter_case)
{
	const char *rest = after_word(text, word, letter_case);

	return rest && !*rest;
}

bool generic_find(const char *name, enum letter_case letter_case, struct generic_event *found)
{
	for (const struct generic_event *event = generic_events; event->name; event++) {
		if (is_word(name, event->name, letter_case) ||
		    is_word(name, event->other_name, letter_case)) {
			*found = *event;
			return true;
		}
	}
	*found = (struct generic_event){ SOURCE_KERNEL, PERF_TYPE_HW_CACHE };
	return find_cache(name, letter_case, &found->config);
}

bool generic_is_hardware(const struct generic_event *event)
{
	return event->type == PERF_TYPE_HARDWARE || event->type == PERF_TYPE_HW_CACHE;
}

bool generic_cache_name(unsigned index, char name[PMU_NAME_LIMIT])
{
	bool misses = index % 2;
	int operation = (int)(index / 2 % COUNT_OF(operations));
	int cache = (int)(index / 2 / COUNT_OF(operations));

	snprintf(name, PMU_NAME_LIMIT, "%s-%s%s", caches[cache][0], operations[operation][!misses],
		 misses ? "-misses" : "");
	return cache_allows(cache, operation);
}

bool parse_raw_code(const char *name, bool allow_0x, uint64_t *code)
{
	if (*name != 'r' && *name != 'R')
		return false;
	name += allow_0x && !strncasecmp(name + 1, "0x", 2) ? 3 : 1;
	return parse_digits(name, strlen(name), 16, code);
}
