/*
 * From groups as written to groups that the kernel accepts: one PMU each, and every topdown metric
 * under slots. Where perf's result is acceptable, this gives the same.
 */
#include <string.h>

#include "event/order.h"

enum {
	PRIVILEGE_KINDS = 4
}; /* with and without user space, with and without the kernel */

#define NO_GROUP SIZE_MAX

struct regrouping {
	struct tally_events *list;
	ARRAY(struct rank) ranks; /* once cut, an anchor is a group: the position where it starts */
	size_t slots_group[PRIVILEGE_KINDS]; /* one that slots leads, for each kind */
	size_t spare_slots[PRIVILEGE_KINDS]; /* one whose slots was written alone */
};

static struct tally_event *event_of(const struct regrouping *state, const struct rank *rank)
{
	return &state->list->events.items[rank->index];
}

static unsigned privilege_kind(const struct tally_event *event)
{
	return (unsigned)(event->attr.perf.exclude_user | event->attr.perf.exclude_kernel << 1);
}

static bool continues(const struct regrouping *state, const struct rank *leader,
		      const struct rank *next)
{
	if (next->role == TOPDOWN_SLOTS || strcmp(leader->pmu, next->pmu))
		return false;
	return event_of(state, leader)->group == event_of(state, next)->group ||
	       (leader->role == TOPDOWN_SLOTS && next->role == TOPDOWN_METRIC);
}

static void note_cut(struct regrouping *state, const struct rank *before, const struct rank *after)
{
	struct tally_event *event = event_of(state, after);

	if (event_of(state, before)->group == event->group)
		event->changes |= strcmp(before->pmu, after->pmu) ? SPLIT_BY_PMU : LEFT_BY_TOPDOWN;
}

static void note_join(struct regrouping *state, const struct rank *leader,
		      const struct rank *member)
{
	if (event_of(state, leader)->group != event_of(state, member)->group)
		event_of(state, member)->changes |= MOVED_UNDER_SLOTS;
	if (leader->role == TOPDOWN_SLOTS && member->index < leader->index)
		event_of(state, leader)->changes |= MOVED_TO_LEAD;
}

static void cut_into_groups(struct regrouping *state)
{
	struct rank *ranks = state->ranks.items;

	for (size_t i = 0, leader = 0; i < state->ranks.count; i++) {
		if (i && continues(state, &ranks[leader], &ranks[i])) {
			note_join(state, &ranks[leader], &ranks[i]);
		} else if (i) {
			note_cut(state, &ranks[i - 1], &ranks[i]);
			leader = i;
		}
		ranks[i].anchor = leader;
		ranks[i].position = i;
	}
}

static void find_slots_groups(struct regrouping *state)
{
	for (unsigned kind = 0; kind < PRIVILEGE_KINDS; kind++)
		state->slots_group[kind] = state->spare_slots[kind] = NO_GROUP;
	array_for_each(rank, &state->ranks) {
		unsigned kind = privilege_kind(event_of(state, rank));

		if (rank->role != TOPDOWN_SLOTS)
			continue;
		if (state->slots_group[kind] == NO_GROUP)
			state->slots_group[kind] = rank->anchor;
		if (state->spare_slots[kind] == NO_GROUP && rank->alone)
			state->spare_slots[kind] = rank->anchor;
	}
}

/* Gives the metric event's group a slots event, with the metric's modifiers. */
static struct tally_error *add_slots(struct regrouping *state, struct rank metric)
{
	struct tally_events *list = state->list;
	struct tally_event slots = *event_of(state, &metric);
	struct rank rank = metric;

	slots.attr.perf.config = SLOTS_CONFIG;
	slots.name = slots.label = slots.alias = "slots";
	slots.named = false;
	slots.origin = list->origin_count++;
	slots.changes = ADDED_AS_LEADER | (pmu_is_hybrid(slots.pmu) ? EXPANDED_FOR_HYBRID : 0);
	rank.role = TOPDOWN_SLOTS;
	rank.index = rank.position = list->events.count;
	if (state->slots_group[privilege_kind(&slots)] == NO_GROUP)
		state->slots_group[privilege_kind(&slots)] = metric.anchor;
	TRY(events_append(list, &slots));
	return array_push(&state->ranks, rank);
}

/*
 * A PMU has one slots counter, so a second slots event would halve the time of both. A lone metric
 * therefore joins a group that has one, and a written group takes one that was written alone.
 */
static struct tally_error *repair_group(struct regrouping *state, size_t first, size_t end)
{
	struct rank *ranks = state->ranks.items, *metric = &ranks[first];

	while (metric < ranks + end && metric->role != TOPDOWN_METRIC)
		metric++;
	if (ranks[first].role == TOPDOWN_SLOTS || metric == ranks + end)
		return NULL;

	unsigned kind = privilege_kind(event_of(state, metric));
	size_t host = end - first == 1 ? state->slots_group[kind] : state->spare_slots[kind];

	if (host == NO_GROUP)
		return add_slots(state, *metric);
	if (end - first > 1)
		state->spare_slots[kind] = NO_GROUP;
	for (size_t i = first; i < end; i++) {
		ranks[i].anchor = host;
		event_of(state, &ranks[i])->changes |= MOVED_UNDER_SLOTS;
	}
	return NULL;
}

static struct tally_error *repair_topdown(struct regrouping *state)
{
	size_t count = state->ranks.count;

	find_slots_groups(state);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && state->ranks.items[end].anchor == first)
			end++;
		TRY(repair_group(state, first, end));
	}
	array_sort(&state->ranks, rank_compare);
	return NULL;
}

/* Moves each event to its rank's position, following the permutation's cycles in place. */
static void reorder(struct regrouping *state)
{
	struct tally_event *events = state->list->events.items;
	struct rank *ranks = state->ranks.items;

	for (size_t start = 0; start < state->ranks.count; start++) {
		if (ranks[start].index == start)
			continue;

		struct tally_event displaced = events[start];

		for (size_t to = start, from; ranks[to].index != to; to = from) {
			from = ranks[to].index;
			events[to] = from == start ? displaced : events[from];
			ranks[to].index = to;
		}
	}
}

static struct tally_error *join(struct tally_events *list, struct tally_event *leader,
				struct tally_event *member, enum topdown_role role)
{
	member->leader = (size_t)(leader - list->events.items);
	member->group = member->leader;
	leader->attr.perf.pinned |= member->group_pinned;
	leader->attr.perf.exclusive |= member->group_exclusive;
	if (role != TOPDOWN_METRIC)
		return NULL;
	/* A metric written alone with D or e has become a member, where the kernel refuses them. */
	leader->attr.perf.pinned |= member->attr.perf.pinned;
	leader->attr.perf.exclusive |= member->attr.perf.exclusive;
	member->attr.perf.pinned = member->attr.perf.exclusive = false;
	if (event_same_privilege(leader, member))
		return NULL;
	return events_warn(
		list,
		"%.200s is a share of %.200s, and counts at that event's privilege levels;"
		" give both the same modifiers",
		member->label, leader->label);
}

static struct tally_error *assign_leaders(struct regrouping *state)
{
	struct tally_event *events = state->list->events.items;
	const struct rank *ranks = state->ranks.items;

	for (size_t i = 0, leader = 0; i < state->ranks.count; i++) {
		if (ranks[i].anchor != ranks[leader].anchor)
			leader = i;
		events[i].group_pmu = ranks[i].pmu;
		TRY(join(state->list, &events[leader], &events[i], ranks[i].role));
	}
	state->list->group_count = state->ranks.count;
	return NULL;
}

static void regrouping_free(struct regrouping *state)
{
	array_free(&state->ranks);
}

struct tally_error *events_regroup(struct tally_events *list)
{
	CLEANUP(regrouping_free) struct regrouping state = { list };

	TRY(array_resize(&state.ranks, list->events.count));
	rank_events(list, state.ranks.items);
	array_sort(&state.ranks, rank_compare);
	cut_into_groups(&state);
	TRY(repair_topdown(&state));
	reorder(&state);
	return assign_leaders(&state);
}
