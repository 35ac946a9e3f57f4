/* Lists of events. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "event/event.h"

enum {
	WARNING_LIMIT = 100
};

struct tally_error *events_new(struct tally_machine *machine, struct tally_events **list)
{
	AUTO_EVENTS struct tally_events *created = calloc(1, sizeof(*created));

	if (!created)
		return error_no_memory();
	created->model = model_setup_usual();
	TRY(machine_acquire(machine, &created->machine));
	TRY(machine_load_pmus(created->machine));
	*list = TAKE(created);
	return NULL;
}

struct tally_error *events_too_many(void)
{
	return error_with_remedy(error_input("more events than the limit of %d", EVENT_LIMIT),
				 "count them in several runs");
}

struct tally_error *events_append(struct tally_events *list, const struct tally_event *event)
{
	if (list->events.count == EVENT_LIMIT)
		return events_too_many();
	return array_push(&list->events, *event);
}

struct tally_error *events_warn(struct tally_events *list, const char *format, ...)
{
	char message[512];
	va_list arguments;

	if (list->warnings.count == WARNING_LIMIT)
		return NULL;
	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	array_for_each(earlier, &list->warnings)
		if (!strcmp(*earlier, message))
			return NULL;

	const char *copy = arena_strdup(&list->arena, message);

	return copy ? array_push(&list->warnings, copy) : error_no_memory();
}

size_t events_group_end(const struct tally_events *list, size_t leader)
{
	size_t end = leader + 1;

	while (end < list->events.count &&
	       list->events.items[end].group == list->events.items[leader].group)
		end++;
	return end;
}

struct tally_error *tally_events_parse(const char *text, struct tally_machine *machine,
				       struct tally_events **events)
{
	AUTO_EVENTS struct tally_events *list = NULL;

	*events = NULL;
	TRY(events_new(machine, &list));
	TRY(events_add(list, text ? text : ""));
	TRY(events_regroup(list));
	*events = TAKE(list);
	return NULL;
}

void tally_events_free(struct tally_events *events)
{
	if (!events)
		return;
	array_free(&events->events);
	array_free(&events->warnings);
	arena_free(&events->arena);
	tally_machine_close(events->machine);
	free(events);
}

size_t tally_events_count(const struct tally_events *events)
{
	return events->events.count;
}

const struct tally_event *tally_events_get(const struct tally_events *events, size_t index)
{
	return index < events->events.count ? &events->events.items[index] : NULL;
}

const char *tally_events_warning(const struct tally_events *events, size_t index)
{
	return index < events->warnings.count ? events->warnings.items[index] : NULL;
}
