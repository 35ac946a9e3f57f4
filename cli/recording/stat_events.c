#include "recording/stat_events.h"

#include <math.h>

#include "event/generic.h"
#include "machine/soft_event.h"
#include "recording/stat_format.h"
#include "recording/stat_machine.h"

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

struct own_update {
	uint32_t flags, origin, group, refusal_kind, refusal_errno;
	const char *label, *alias, *cgroup, *refusal, *partial;
};

static struct own_update decode_own_update(struct cursor *in)
{
	struct own_update own;

	own.flags = cursor_u32(in);
	own.origin = cursor_u32(in);
	own.group = cursor_u32(in);
	own.refusal_kind = cursor_u32(in);
	own.refusal_errno = cursor_u32(in);
	own.label = cursor_string(in);
	own.alias = cursor_string(in);
	own.cgroup = cursor_string(in);
	own.refusal = cursor_string(in);
	own.partial = cursor_string(in);
	in->overrun |= own.origin >= 2 * EVENT_LIMIT || own.group >= 2 * EVENT_LIMIT;
	return own;
}

static struct tally_error *update_event(struct tally_events *list, struct tally_event *event,
					const struct own_update *own)
{
	event->changes = (own->flags & STORED_FOR_HYBRID ? EXPANDED_FOR_HYBRID : 0) |
			 (own->flags & STORED_OVER_PMUS ? EXPANDED_OVER_PMUS : 0);
	event->named = own->flags & STORED_NAMED;
	event->percore = own->flags & STORED_PER_CORE;
	event->snapshot = own->flags & STORED_SNAPSHOT;
	event->origin = own->origin;
	event->group = own->group;
	list->origin_count = MAX(list->origin_count, event->origin + 1);
	list->group_count = MAX(list->group_count, event->group + 1);
	TRY(keep(&list->arena, own->label, &event->label));
	TRY(keep(&list->arena, own->alias, &event->alias));
	return keep(&list->arena, own->cgroup, &event->cgroup);
}

static struct tally_error *update_outcome(struct event_outcome *outcome,
					  const struct own_update *own, struct arena *strings)
{
	enum tally_error_kind kind = own->refusal_kind == TALLY_ERROR_PERMISSION
					     ? TALLY_ERROR_PERMISSION
					     : TALLY_ERROR_UNSUPPORTED;

	outcome->user_only = own->flags & STORED_USER_ONLY;
	if (own->refusal_kind && !outcome->refusal)
		outcome->refusal = error_with_errno(error_new(kind, "%s", own->refusal),
						    (int)own->refusal_errno);
	return keep(strings, own->partial, &outcome->partial);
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

	struct own_update own = decode_own_update(update);

	if (update->overrun)
		return NULL;
	if (event)
		TRY(update_event(list, event, &own));
	return update_outcome(&table->outcomes.items[stored->index], &own, strings);
}
