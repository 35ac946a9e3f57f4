/* Which files of /sys make up a snapshot. */
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "machine/machine.h"
#include "machine/sysfs.h"
#include "machine/tracepoint.h"

/* Shell patterns, separated by spaces. */
static const struct {
	const char *folder;
	const char *patterns;
} wanted[] = {
	{ SYSFS_PMUS,
	  "*/type */alias */identifier */cpus */cpumask */caps/* */events/* */format/*" },
	{ SYSFS_CPUS,
	  "online possible present smt/active smt/control cpu[0-9]*/topology/*_id "
	  "cpu[0-9]*/topology/*_list cpu[0-9]*/cache/index*/id "
	  "cpu[0-9]*/cache/index*/level cpu[0-9]*/cache/index*/type "
	  "cpu[0-9]*/cache/index*/shared_cpu_list cpu[0-9]*/regs/identification/midr_el1" },
	{ SYSFS_NODES, "node[0-9]*/cpulist" },
};

struct snapshot_writer {
	struct tally_machine *machine;
	struct text *out;
};

static void write_file(struct snapshot_writer *writer, const char *path)
{
	char value[SYSFS_VALUE_SIZE];

	if (!sysfs_read(writer->machine, value, "%s", path))
		return;
	for (char *at = value; *at; at++)
		if ((unsigned char)*at < ' ')
			*at = ' ';
	text_printf(writer->out, "%s\t%s\n", path, value);
}

/* Writes the files under `folder` that match the first `length` bytes of `pattern`. */
static struct tally_error *write_matches(struct snapshot_writer *writer, const char *folder,
					 const char *pattern, size_t length)
{
	AUTO_LISTING struct listing listing = { 0 };
	size_t step = strcspn(pattern, "/ ");
	char component[NAME_MAX + 1], path[PATH_MAX];

	snprintf(component, sizeof(component), "%.*s", (int)step, pattern);
	TRY(sysfs_list(writer->machine, &listing, "%s", folder));
	array_for_each(name, &listing.names) {
		if (fnmatch(component, *name, 0) ||
		    snprintf(path, sizeof(path), "%s/%s", folder, *name) >= (int)sizeof(path))
			continue;
		if (step == length)
			write_file(writer, path);
		else
			TRY(write_matches(writer, path, pattern + step + 1, length - step - 1));
	}
	return NULL;
}

static struct tally_error *write_tracepoint(void *context, const char *system, const char *name)
{
	struct snapshot_writer *writer = context;
	uint64_t id;

	if (!error_discard(tracepoint_id(writer->machine, system, name, &id)))
		text_printf(writer->out, SYSFS_TRACING "/events/%s/%s/id\t%llu\n", system, name,
			    (unsigned long long)id);
	return NULL;
}

static int compare_lines(const void *left, const void *right)
{
	return strverscmp(*(char *const *)left, *(char *const *)right);
}

/* In path order, so that the snapshots of two machines diff well. */
static struct tally_error *append_sorted(struct text *out, struct text *unsorted)
{
	AUTO_ARRAY ARRAY(char *) lines = { 0 };

	TRY(text_check(unsorted));
	for (char *rest = unsorted->bytes; rest && *rest;)
		TRY(array_push(&lines, strsep(&rest, "\n")));
	array_sort(&lines, compare_lines);
	array_for_each(line, &lines)
		text_printf(out, "%s\n", *line);
	return text_check(out);
}

struct tally_error *snapshot_write(struct tally_machine *machine, struct text *out,
				   struct tally_error **left_out)
{
	AUTO_TEXT struct text lines = { 0 };
	struct snapshot_writer writer = { machine, &lines };
	const char *cpuid;

	TRY(machine_cpuid(machine, &cpuid));
	text_printf(out, "# cpuid: %s\n", cpuid);
	for (size_t i = 0; i < COUNT_OF(wanted); i++) {
		for (const char *pattern = wanted[i].patterns; *pattern;) {
			size_t length = strcspn(pattern, " ");

			TRY(write_matches(&writer, wanted[i].folder, pattern, length));
			pattern += length + (pattern[length] == ' ');
		}
	}
	*left_out = tracepoint_each(machine, "*", "*", write_tracepoint, &writer);
	return append_sorted(out, &lines);
}
