#include "event/order.h"

#include <string.h>

int rank_compare(const void *left, const void *right)
{
	const struct rank *a = left, *b = right;

	if (a->anchor != b->anchor)
		return COMPARE(a->anchor, b->anchor);

	int by_pmu = strcmp(a->pmu, b->pmu);

	if (by_pmu)
		return by_pmu;
	if ((a->role == TOPDOWN_SLOTS) != (b->role == TOPDOWN_SLOTS))
		return a->role == TOPDOWN_SLOTS ? -1 : 1;
	return COMPARE(a->position, b->position);
}

static const char *pmu_name(const struct tally_event *event)
{
	const char *name = tally_event_pmu(event);

	return name ? name : "";
}

static bool joins_any_pmu(const struct tally_event *event)
{
	return event->source == SOURCE_TOOL || (event->pmu && pmu_is_software(event->pmu));
}

static enum topdown_role role_of(const struct tally_event *event)
{
	if (event_is_slots(event))
		return TOPDOWN_SLOTS;
	return event_is_topdown_metric(event) ? TOPDOWN_METRIC : TOPDOWN_NONE;
}

/* Software events stay with the group's first other PMU, if it has one. */
static void rank_group(const struct tally_event *events, size_t first, size_t end,
		       struct rank *ranks)
{
	const char *host = events[first].group_pmu;

	for (size_t i = first; i < end && !host; i++)
		if (!joins_any_pmu(&events[i]) && events[i].source == SOURCE_KERNEL)
			host = pmu_name(&events[i]);
	for (size_t i = first; i < end; i++)
		ranks[i] = (struct rank){
			.anchor = first,
			.pmu = host && joins_any_pmu(&events[i]) ? host : pmu_name(&events[i]),
			.role = role_of(&events[i]),
			.position = i,
			.index = i,
			.alone = end - first == 1,
		};
}

/* Lone topdown events gather where the first of them stands; a second slots starts afresh. */
static void gather_lone_topdown(struct rank *ranks, size_t count)
{
	size_t anchor = SIZE_MAX;
	bool has_slots = false;

	for (struct rank *rank = ranks; rank < ranks + count; rank++) {
		if (!rank->alone || rank->role == TOPDOWN_NONE)
			continue;
		if (anchor == SIZE_MAX || (rank->role == TOPDOWN_SLOTS && has_slots))
			anchor = rank->anchor;
		has_slots |= rank->role == TOPDOWN_SLOTS;
		rank->anchor = anchor;
	}
}

void rank_events(const struct tally_events *list, struct rank *ranks)
{
	for (size_t first = 0, end; first < list->events.count; first = end) {
		end = events_group_end(list, first);
		rank_group(list->events.items, first, end, ranks);
	}
	gather_lone_topdown(ranks, list->events.count);
}
