#include "perfdata/write_features.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/number.h"
#include "machine/topology.h"
#include "perfdata/write_bytes.h"

enum {
	COMMAND_LINE_LIMIT = 64 << 20,
	CPUINFO_LINES_SEARCHED = 16,
	CPU_ID_SIZE = 128,
	POWER_ID_LENGTH = 10, /* 0x and 8 digits */
};

struct text *feature_section(struct features *features, enum perfdata_feature feature)
{
	features->present[feature] = true;
	return &features->sections[feature];
}

static void describe_cpu_model(struct features *features)
{
	FILE *info = fopen("/proc/cpuinfo", "re");
	char line[256];

	if (!info)
		return;
	for (int i = 0; i < CPUINFO_LINES_SEARCHED && fgets(line, sizeof(line), info); i++) {
		const char *colon = strstr(line, ": ");

		if (colon && (!strncmp(line, "model name", strlen("model name")) ||
			      !strncmp(line, "cpu\t", strlen("cpu\t")))) {
			line[strcspn(line, "\n")] = '\0';
			put_string(feature_section(features, FEATURE_CPU_DESCRIPTION), colon + 2);
			break;
		}
	}
	fclose(info);
}

static bool parse_x86_id(const char *id, int *vendor_length, uint64_t numbers[3])
{
	const char *end = id + strlen(id);

	for (int i = 2; i >= 0; i--) {
		const char *dash = memrchr(id, '-', (size_t)(end - id));

		if (!dash ||
		    !parse_digits(dash + 1, (size_t)(end - dash - 1), i ? 16 : 10, &numbers[i]))
			return false;
		end = dash;
	}
	*vendor_length = (int)(end - id);
	return true;
}

/*
 * The header does not spell a model as the vendors' tables do. It has decimal numbers between
 * commas: vendor, family, model and stepping on x86; version and revision on POWER. Only arm64's
 * is the same.
 */
static void describe_cpu_id(struct features *features, const char *id)
{
	char spelled[CPU_ID_SIZE];
	uint64_t numbers[3];
	int vendor_length;

	if (parse_x86_id(id, &vendor_length, numbers))
		snprintf(spelled, sizeof(spelled), "%.*s,%" PRIu64 ",%" PRIu64 ",%" PRIu64,
			 vendor_length, id, numbers[0], numbers[1], numbers[2]);
	else if (strlen(id) == POWER_ID_LENGTH && parse_unsigned(id, POWER_ID_LENGTH, numbers))
		snprintf(spelled, sizeof(spelled), "%" PRIu64 ",%" PRIu64, numbers[0] >> 16,
			 numbers[0] & UINT16_MAX);
	else
		snprintf(spelled, sizeof(spelled), "%s", id);
	put_string(feature_section(features, FEATURE_CPU_ID), spelled);
}

static size_t possible_cpus(const cpuset *online)
{
	return MAX(get_nprocs_conf(), *array_last(online) + 1);
}

static struct tally_error *describe_host(struct features *features, struct tally_machine *machine)
{
	struct utsname system;
	struct sysinfo memory;
	const cpuset *online;
	const char *cpuid;

	if (uname(&system) || sysinfo(&memory))
		return error_system(errno, "cannot describe this machine");
	TRY(machine_online_cpus(machine, &online));
	TRY(machine_cpuid(machine, &cpuid));
	put_string(feature_section(features, FEATURE_HOSTNAME), system.nodename);
	put_string(feature_section(features, FEATURE_OS_RELEASE), system.release);
	put_string(feature_section(features, FEATURE_VERSION), "tally " TALLY_VERSION);
	put_string(feature_section(features, FEATURE_ARCH), system.machine);
	put_u32(feature_section(features, FEATURE_CPU_COUNT), possible_cpus(online));
	put_u32(feature_section(features, FEATURE_CPU_COUNT), online->count);
	put_u64(feature_section(features, FEATURE_TOTAL_MEMORY),
		(uint64_t)memory.totalram * memory.mem_unit >> 10);
	if (*cpuid)
		describe_cpu_id(features, cpuid);
	describe_cpu_model(features);
	return NULL;
}

/* From /proc, where it is as the user typed it. */
static void describe_command_line(struct features *features)
{
	AUTO_TEXT struct text line = { 0 };
	size_t count = 0;

	if (error_discard(file_read("/proc/self/cmdline", COMMAND_LINE_LIMIT, &line)))
		return;

	struct text *out = feature_section(features, FEATURE_COMMAND_LINE);
	const char *words = text_string(&line);

	for (size_t at = 0; at < line.length; at += strlen(words + at) + 1)
		count++;
	put_u32(out, count);
	for (size_t at = 0; at < line.length; at += strlen(words + at) + 1)
		put_string(out, words + at);
}

static struct tally_error *describe_pmus(struct text *out, const struct writer_options *options)
{
	struct tally_machine *machine = options->machine;
	AUTO_TEXT struct text entries = { 0 };
	size_t count = 0;

	TRY(machine_load_pmus(machine));
	array_for_each(pmu, &machine->pmus) {
		if ((*pmu)->is_stand_in)
			continue;
		put_u32(&entries, (*pmu)->type);
		put_string(&entries, (*pmu)->name);
		count++;
	}
	put_u32(out, count + 1);
	text_append(out, text_string(&entries), entries.length);
	put_u32(out, SOFT_PMU_TYPE);
	put_string(out, "soft");
	return text_check(&entries);
}

static void describe_events(struct text *out, const struct writer_options *options)
{
	put_u32(out, options->events->count);
	put_u32(out, STORED_ATTR_SIZE);
	array_for_each(event, options->events) {
		put_attr(out, event->attr);
		put_u32(out, event->id_count);
		put_string(out, event->name);
		text_append(out, event->ids, event->id_count * sizeof(*event->ids));
	}
}

static void describe_groups(struct features *features, const written_events *events)
{
	size_t count = 0;

	array_for_each(event, events)
		count += event->group_size > 1;
	if (!count)
		return;

	struct text *out = feature_section(features, FEATURE_GROUPS);

	put_u32(out, count);
	array_for_each(event, events) {
		if (event->group_size <= 1)
			continue;
		put_string(out, event->group_name ?: "{anon_group}");
		put_u32(out, event - events->items);
		put_u32(out, event->group_size);
	}
}

static bool has_branch_stacks(const written_events *events)
{
	array_for_each(event, events)
		if (event->attr.branch_sample_type &&
		    !(event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
			return true;
	return false;
}

struct tally_error *features_describe(struct features *features,
				      const struct writer_options *options)
{
	struct text *tracing = &features->sections[FEATURE_TRACING_DATA];

	TRY(describe_host(features, options->machine));
	describe_command_line(features);
	TRY(describe_pmus(feature_section(features, FEATURE_PMU_MAPPINGS), options));
	describe_events(feature_section(features, FEATURE_EVENT_DESCRIPTIONS), options);
	describe_groups(features, options->events);
	features->present[FEATURE_BRANCH_STACK] = has_branch_stacks(options->events);
	features->present[FEATURE_STAT] = options->holds_counts;
	if (options->holds_counts)
		TRY(describe_topology(features, options->machine,
				      possible_cpus(&options->machine->online_cpus)));
	else
		TRY(describe_tracepoints(tracing, options));
	features->present[FEATURE_TRACING_DATA] = tracing->length;
	for (size_t i = 0; i < FEATURE_COUNT; i++)
		TRY(text_check(&features->sections[i]));
	return NULL;
}

void features_free(struct features *features)
{
	for (size_t i = 0; i < FEATURE_COUNT; i++)
		text_free(&features->sections[i]);
}
