/* The header is turned into a snapshot, which the rest of tally takes for any other machine's. */
#include "perfdata/recorded_machine.h"

#include <ctype.h>

#include "machine/sysfs.h"

/* A string that could be part of a line of a snapshot, or else "". */
static const char *take_word(struct cursor *in)
{
	struct cursor padded = cursor_slice(in, cursor_u32(in));
	const char *word = cursor_string(&padded);

	for (const char *at = word; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr("_-,.", *at))
			return "";
	return strlen(word) < SYSFS_VALUE_SIZE ? word : "";
}

static void skip_words(struct cursor *in)
{
	for (uint32_t left = cursor_u32(in); left && !in->overrun; left--)
		take_word(in);
}

static void put_cpu_id(struct text *out, uint32_t cpu, const char *file, struct cursor *in)
{
	int32_t id = (int32_t)cursor_u32(in);

	if (!in->overrun)
		text_printf(out, SYSFS_CPUS "/cpu%u/topology/%s\t%d\n", cpu, file, id);
}

static void put_cpus(struct text *out, struct cursor in, uint32_t count)
{
	skip_words(&in); /* the lists of siblings say no more than the ids */
	skip_words(&in);
	for (uint32_t cpu = 0; cpu < count; cpu++) {
		put_cpu_id(out, cpu, "core_id", &in);
		put_cpu_id(out, cpu, "physical_package_id", &in);
	}
	skip_words(&in);
	for (uint32_t cpu = 0; cpu < count; cpu++)
		put_cpu_id(out, cpu, "die_id", &in);
}

static void put_nodes(struct text *out, struct cursor in)
{
	for (uint32_t left = cursor_u32(&in); left && !in.overrun; left--) {
		uint32_t node = cursor_u32(&in);

		cursor_bytes(&in, 2 * sizeof(uint64_t)); /* its memory */
		text_printf(out, SYSFS_NODES "/node%u/cpulist\t%s\n", node, take_word(&in));
	}
}

static bool is_kind_of_core(const char *pmu)
{
	static const char *const prefixes[] = { "cpu_", "armv8_", "armv9_", "apple_" };

	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (!strncmp(pmu, prefixes[i], strlen(prefixes[i])))
			return true;
	return false;
}

static void put_pmus(struct text *out, struct cursor in, uint32_t cpu_count)
{
	size_t start = out->length;

	for (uint32_t left = cursor_u32(&in); left && !in.overrun; left--) {
		uint32_t type = cursor_u32(&in);
		const char *name = take_word(&in);

		if (!isalpha((unsigned char)*name) || strlen(name) >= PMU_NAME_LIMIT ||
		    type == SOFT_PMU_TYPE)
			continue;
		text_printf(out, SYSFS_PMUS "/%s/type\t%u\n", name, type);
		if (is_kind_of_core(name))
			text_printf(out, SYSFS_PMUS "/%s/cpus\t0-%u\n", name, cpu_count - 1);
	}
	/* An unfinished recording names none, but every machine has this one. */
	if (out->length == start)
		text_printf(out, SYSFS_PMUS "/software/type\t%d\n", PERF_TYPE_SOFTWARE);
}

struct tally_error *recorded_machine_open(const struct perfdata_header *header,
					  struct tally_machine **machine)
{
	uint32_t cpu_count = MAX(1, MIN(header->cpus_available, CPU_LIMIT));
	AUTO_TEXT struct text text = { 0 };

	text_printf(&text, "# cpuid: unknown\n" SYSFS_CPUS "/online\t0-%u\n", cpu_count - 1);
	put_cpus(&text, header->features[FEATURE_CPU_TOPOLOGY], cpu_count);
	put_nodes(&text, header->features[FEATURE_NUMA_TOPOLOGY]);
	put_pmus(&text, header->features[FEATURE_PMU_MAPPINGS], cpu_count);
	TRY(text_check(&text));
	TRY(tally_machine_open(NULL, machine));
	TRY(snapshot_parse("the recording's machine", &text, &(*machine)->snapshot));
	return machine_load_pmus(*machine);
}
