/* Any bytes as a snapshot, and then everything that reads a machine. */
#include "base/file.h"
#include "event/catalog.h"
#include "machine/topology.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct tally_error *parse_entry(void *machine, const struct event_entry *entry)
{
	AUTO_EVENTS struct tally_events *list = NULL;

	/* A failure looks through every name for a suggestion, so it ends the walk. */
	return entry->parameters.count ? NULL : tally_events_parse(entry->name, machine, &list);
}

static struct tally_error *use(struct tally_machine *machine)
{
	AUTO_ERROR struct tally_error *left_out = NULL;
	AUTO_TEXT struct text out = { 0 };
	struct cpu_position position;
	const cpuset *cpus;

	TRY(snapshot_write(machine, &out, &left_out));
	error_discard(machine_online_cpus(machine, &cpus));
	error_discard(machine_cpu_position(machine, 0, 0, &position));
	error_discard(event_catalog_each(machine, CATALOG_SYSFS, parse_entry, machine));
	error_discard(event_catalog_each(machine, CATALOG_TRACEPOINT, parse_entry, machine));
	return event_catalog_each(machine, CATALOG_HARDWARE, parse_entry, machine);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_MACHINE struct tally_machine *machine = NULL;
	AUTO_TEXT struct text text = { 0 };

	text_append(&text, data, size);
	if (!error_discard(file_clean_text("input", &text)) &&
	    !error_discard(tally_machine_open(NULL, &machine)) &&
	    !error_discard(snapshot_parse("input", &text, &machine->snapshot)))
		error_discard(use(machine));
	return 0;
}
