/* Any event string, on the machine that its first byte picks. */
#include <string.h>

#include "event/event.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct tally_machine *machine_for(uint8_t choice)
{
	static const char *const snapshots[] = { TEST_DATA "/machines/alderlake.sysfs",
						 TEST_DATA "/machines/sapphirerapids.sysfs",
						 TEST_DATA "/machines/power10.sysfs",
						 TEST_DATA "/machines/vm.sysfs" };
	static struct tally_machine *machines[COUNT_OF(snapshots)];
	size_t index = choice % COUNT_OF(snapshots);
	struct tally_machine_options options = { sizeof(options), snapshots[index] };

	if (!machines[index] && tally_machine_open(&options, &machines[index]))
		abort();
	return machines[index];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = size ? strndup((const char *)data + 1, size - 1) : NULL;
	AUTO_EVENTS struct tally_events *list = NULL;
	AUTO_TEXT struct text names = { 0 };
	size_t offset, length;

	if (!text)
		return 0;

	AUTO_ERROR struct tally_error *error =
		tally_events_parse(text, machine_for(data[0]), &list);

	if (error) {
		if (tally_error_position(error, &offset, &length) &&
		    offset > strlen(error_source(error)))
			abort();
		return 0;
	}
	array_for_each(event, &list->events) {
		if (event_is_topdown_metric(event) &&
		    !event_is_slots(&list->events.items[event->leader]))
			abort();
		event_format_with_pmu(event, &names);
	}
	return 0;
}
