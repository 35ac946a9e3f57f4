#include "count/stored/events.h"

#include <math.h>

#include "event/generic.h"
#include "perfdata/counts.h"
#include "perfdata/recorded_machine.h"
#include "soft/abi/event.h"

static struct pmu *pmu_of(const struct tally_machine *machine, const struct perf_event_attr *attr)
{
	bool is_generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
	uint32_t type = is_generic ? (uint32_t)(attr->config >> PERF_PMU_TYPE_SHIFT) : attr->type;
	struct pmu *pmu = machine_pmu_by_type(machine, type);

	return pmu || !(is_generic || type == PERF_TYPE_RAW) ? pmu : machine->pmus.items[0];
}

static struct tally_error *add_event(struct tally_events *list, const struct recorded_event *stored)
{
	struct tally_event event = {
		.attr.perf = stored->attr,
		.pmu = pmu_of(list->machine, &stored->attr),
		.label = arena_strdup(&list->arena, stored->name),
		.unit = "",
		.scale = 1,
		.origin = stored->index,
		.group = stored->index,
		.leader = stored->index,
	};
	struct generic_event generic;

	if (!event.label)
		return error_no_memory();
	event.name = event.label;
	if (stored->attr.type == SOFT_PMU_TYPE && stored->attr.config < SOFT_EVENT_COUNT) {
		event.source = SOURCE_SOFT;
		TRY(machine_soft_pmu(list->machine, &event.pmu));
	} else if (generic_find(event.name, EXACT_CASE, &generic) &&
		   generic.source == SOURCE_TOOL) {
		event.source = SOURCE_TOOL;
		event.attr.perf.config = generic.config;
		event.pmu = NULL;
	}
	return events_append(list, &event);
}

struct tally_error *stored_events_open(const struct perfdata_header *header,
				       struct tally_events **list)
{
	AUTO_MACHINE struct tally_machine *machine = NULL;

	TRY(recorded_machine_open(header, &machine));
	TRY(events_new(machine, list));
	array_for_each(stored, &header->events)
		TRY(add_event(*list, *stored));
	(*list)->origin_count = (*list)->group_count = header->events.count;
	return NULL;
}

/* Leaves `kept` as it is for an empty string, or the same one. */
static struct tally_error *keep(struct arena *arena, const char *string, const char **kept)
{
	if (!*string || (*kept && !strcmp(*kept, string)))
		return NULL;
	*kept = arena_strdup(arena, string);
	return *kept ? NULL : error_no_memory();
}

static struct tally_error *update_event(struct tally_events *list, struct tally_event *event,
					const struct stored_event_facts *facts)
{
	event->changes = (facts->flags & STORED_FOR_HYBRID ? EXPANDED_FOR_HYBRID : 0) |
			 (facts->flags & STORED_OVER_PMUS ? EXPANDED_OVER_PMUS : 0);
	event->named = facts->flags & STORED_NAMED;
	event->percore = facts->flags & STORED_PER_CORE;
	event->snapshot = facts->flags & STORED_SNAPSHOT;
	event->origin = facts->origin;
	event->group = facts->group;
	list->origin_count = MAX(list->origin_count, event->origin + 1);
	list->group_count = MAX(list->group_count, event->group + 1);
	TRY(keep(&list->arena, facts->label, &event->label));
	TRY(keep(&list->arena, facts->alias, &event->alias));
	return keep(&list->arena, facts->cgroup, &event->cgroup);
}

static struct tally_error *update_outcome(struct event_outcome *outcome,
					  const struct stored_event_facts *facts,
					  struct arena *strings)
{
	enum tally_error_kind kind = facts->refusal_kind == TALLY_ERROR_PERMISSION
					     ? TALLY_ERROR_PERMISSION
					     : TALLY_ERROR_UNSUPPORTED;

	outcome->user_only = facts->flags & STORED_USER_ONLY;
	if (facts->refusal_kind && !outcome->refusal)
		outcome->refusal = error_with_errno(error_new(kind, "%s", facts->refusal),
						    (int)facts->refusal_errno);
	return keep(strings, facts->partial, &outcome->partial);
}

struct tally_error *stored_events_update(const struct perfdata_header *header,
					 struct cursor *update, struct tally_events *list,
					 struct count_table *table, struct arena *strings)
{
	uint64_t what = cursor_u64(update);
	const struct recorded_event *stored =
		header_event_with_id(header, cursor_u64(update), NULL);

	if (!stored || stored->index >= table->outcomes.count)
		return NULL;

	struct tally_event *event = list ? &list->events.items[stored->index] : NULL;

	if (what == EVENT_UPDATE_UNIT && event)
		return keep(&list->arena, cursor_string(update), &event->unit);
	if (what == EVENT_UPDATE_SCALE && event) {
		memcpy(&event->scale, &(uint64_t){ cursor_u64(update) }, sizeof(event->scale));
		update->overrun |= !isfinite(event->scale);
	}
	if (what != EVENT_UPDATE_TALLY)
		return NULL;

	struct stored_event_facts facts = take_stored_event_facts(update);

	update->overrun |= facts.origin >= 2 * EVENT_LIMIT || facts.group >= 2 * EVENT_LIMIT;
	if (update->overrun)
		return NULL;
	if (event)
		TRY(update_event(list, event, &facts));
	return update_outcome(&table->outcomes.items[stored->index], &facts, strings);
}
