/* Any text is refused as a metric, or gives a figure that is finite or missing. */
#include <math.h>
#include <string.h>

#include "metric/metric.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct tally_error *evaluate(struct metric_set *set, const struct tally_events *list)
{
	AUTO_ARRAY ARRAY(struct metric_input) inputs = { 0 };
	AUTO_ARRAY ARRAY(struct tally_reading) readings = { 0 };
	AUTO_ARRAY figure_list figures = { 0 };

	array_for_each(event, &list->events) {
		TRY(array_push(&readings, (struct tally_reading){ event->label,
								  .value = (double)inputs.count }));
		TRY(array_push(&inputs, (struct metric_input){ event }));
	}
	TRY(metric_set_bind(set, inputs.items, inputs.count));
	TRY(metric_set_evaluate(set, readings.items, NS_PER_SECOND, &figures));
	array_for_each(figure, &figures)
		if (figure->input >= inputs.count || (!figure->missing && !isfinite(figure->value)))
			abort();
	return NULL;
}

/* Each line defines a metric. */
static struct tally_error *try_metrics(struct tally_machine *machine, char *lines)
{
	CLEANUP(metric_set_free_p) struct metric_set *set = NULL;
	AUTO_EVENTS struct tally_events *list = NULL;

	TRY(metric_set_new(machine, &set));
	TRY(events_new(machine, &list));
	while (lines)
		TRY(metric_set_add_formula(set, strsep(&lines, "\n")));
	TRY(metric_set_add_events(set, list));
	TRY(events_regroup(list));
	return evaluate(set, list);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct tally_machine *machine;
	struct tally_machine_options options = { sizeof(options),
						 TEST_DATA "/machines/alderlake.sysfs" };
	AUTO_FREE char *text = strndup((const char *)data, size);

	if (!machine && tally_machine_open(&options, &machine))
		abort();
	if (text)
		error_discard(try_metrics(machine, text));
	return 0;
}
