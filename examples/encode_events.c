/* encode_events EVENTS [SNAPSHOT]: prints what to pass to perf_event_open(2) for each event. */
#include <stdio.h>
#include <stdlib.h>

#include <tally/tally.h>

static struct tally_error *print_events(const struct tally_events *events)
{
	for (size_t i = 0; i < tally_events_count(events); i++) {
		const struct tally_event *event = tally_events_get(events, i);
		struct perf_event_attr attr;
		struct tally_error *error = tally_event_attr(event, &attr, sizeof(attr));

		if (error)
			return error;
		printf("%s: type %u, config %#llx, led by event %zu\n", tally_event_name(event),
		       attr.type, (unsigned long long)attr.config, tally_event_leader(event));
	}
	return NULL;
}

int main(int argc, char **argv)
{
	struct tally_machine_options options = { sizeof(options), argc > 2 ? argv[2] : NULL, NULL };
	struct tally_machine *machine;
	struct tally_events *events = NULL;
	struct tally_error *error = tally_machine_open(&options, &machine);

	if (!error)
		error = tally_events_parse(argc > 1 ? argv[1] : "{cycles,instructions}:u", machine,
					   &events);
	if (!error)
		error = print_events(events);
	tally_events_free(events);
	tally_machine_close(machine);
	if (!error)
		return EXIT_SUCCESS;
	fprintf(stderr, "%s\n", tally_error_message(error));
	tally_error_free(error);
	return EXIT_FAILURE;
}
