#include "count/lines.h"

static bool stands_apart(const struct tally_event *event, enum line_merging merging)
{
	if (event->changes & EXPANDED_FOR_HYBRID)
		return merging != MERGE_ALL;
	return event->changes & EXPANDED_OVER_PMUS && merging == MERGE_NOTHING;
}

static struct tally_error *add_line(struct line_plans *plans, const struct tally_event *event,
				    bool apart, size_t room)
{
	AUTO_TEXT struct text name = { 0 };
	struct line_plan line = { event->label, event,
				  arena_alloc(&plans->arena, room * sizeof(size_t)) };

	if (apart) {
		event_format_with_pmu(event, &name);
		TRY(text_check(&name));
		line.name = arena_strdup(&plans->arena, name.bytes);
	}
	return line.name && line.members ? array_push(&plans->lines, line) : error_no_memory();
}

struct tally_error *lines_plan(const struct tally_events *list, enum line_merging merging,
			       struct line_plans *plans)
{
	struct origin {
		size_t events;
		size_t line; /* plus one, once it has a line */
	};
	AUTO_ARRAY ARRAY(struct origin) origins = { 0 };

	TRY(array_resize(&origins, list->origin_count));
	array_for_each(event, &list->events)
		origins.items[event->origin].events++;
	for (size_t i = 0; i < list->events.count; i++) {
		const struct tally_event *event = &list->events.items[i];
		struct origin *origin = &origins.items[event->origin];
		bool apart = stands_apart(event, merging);
		size_t number = apart ? 0 : origin->line;

		if (!number) {
			TRY(add_line(plans, event, apart, apart ? 1 : origin->events));
			number = plans->lines.count;
			origin->line = apart ? origin->line : number;
		}

		struct line_plan *line = &plans->lines.items[number - 1];

		line->members[line->count++] = i;
	}
	return NULL;
}

void lines_free(struct line_plans *plans)
{
	array_free(&plans->lines);
	arena_free(&plans->arena);
}
