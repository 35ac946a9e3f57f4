#include "metric/plan.h"

#include <string.h>

#include "base/number.h"
#include "machine/sysfs.h"

enum {
	PARAMETER_LIMIT = 4096
};

struct planner {
	struct metric_plan *plan;
	struct expand_options *options;
	struct tally_events *list;
	struct intern encodings; /* of what the list counts already */
	ARRAY(size_t) first_of;  /* each encoding's first event */
};

static void describe_encoding(const struct tally_event *events, size_t count, struct text *out)
{
	for (const struct tally_event *event = events; event < events + count; event++) {
		uintptr_t pmu = (uintptr_t)event->pmu;

		text_append(out, &pmu, sizeof(pmu));
		text_append(out, event->attr.words, sizeof(event->attr.words));
		text_printf(out, "%d %a %s|%s", (int)event->source, event->scale,
			    event->filter ? event->filter : "", event->cgroup ? event->cgroup : "");
	}
}

/* Notes that `count` events start at *first, or points it at earlier ones that count the same. */
static struct tally_error *find_or_note(struct planner *planner, size_t *first, size_t count)
{
	AUTO_TEXT struct text key = { 0 };
	size_t number;

	describe_encoding(&planner->list->events.items[*first], count, &key);
	TRY(text_check(&key));
	TRY(intern_add(&planner->encodings, key.bytes, key.length, &number));
	if (number == planner->first_of.count)
		return array_push(&planner->first_of, *first);
	*first = planner->first_of.items[number];
	return NULL;
}

static struct tally_error *note_users_events(struct planner *planner)
{
	const struct tally_event *events = planner->list->events.items;
	size_t count = planner->list->events.count;

	for (size_t first = 0, end = 0; first < count; first = end) {
		for (; end < count && events[end].origin == events[first].origin; end++)
			/* The kernel refuses a second copy of one of these. */
			if (event_is_topdown_metric(&events[end]))
				TRY(find_or_note(planner, &(size_t){ end }, 1));
		TRY(find_or_note(planner, &(size_t){ first }, end - first));
	}
	return NULL;
}

static struct tally_error *add_feeds(struct planner *planner, struct planned_metric *planned,
				     size_t name)
{
	struct tally_events *list = planner->list;
	size_t before = list->events.count, first = before, number;
	const char *text = planned->formula.names.keys.items[name].bytes;

	TRY(metric_add_event(planned->metric, text, list));

	size_t count = list->events.count - before;

	TRY(find_or_note(planner, &first, count));
	if (first != before)
		list->events.count = before;
	for (size_t i = first; i < first + count; i++) {
		const struct tally_event *event = &list->events.items[i];
		uintptr_t label = (uintptr_t)event->label;
		struct planned_feed feed = {
			name,
			event->label,
			event->pmu,
			.siblings = count - 1,
			.raw = *text == RAW_MARK,
			.hybrid = event->changes & EXPANDED_FOR_HYBRID,
			.is_duration = event->source == SOURCE_TOOL &&
				       event->attr.perf.config == TOOL_DURATION_TIME,
		};

		if (first == before)
			TRY(intern_add(&planner->plan->own_labels, &label, sizeof(label), &number));
		TRY(array_push(&planned->feeds, feed));
	}
	return NULL;
}

/* Regrouping gathers topdown's events under one slots, if each stands alone. */
static bool wants_group(const struct tally_event *event)
{
	return event->source == SOURCE_KERNEL && event->pmu && event->pmu->is_core &&
	       !event->pmu->is_stand_in && !event_is_slots(event) &&
	       !event_is_topdown_metric(event);
}

/* Neighbours among the events from `first` on share a weak group, to count the same stretch. */
static void group_events(struct tally_events *list, size_t first)
{
	struct tally_event *events = list->events.items;

	for (size_t i = first + 1; i < list->events.count; i++) {
		if (!wants_group(&events[i - 1]) || !wants_group(&events[i]))
			continue;
		events[i].group = events[i - 1].group;
		events[i].weak = events[i - 1].weak = true;
	}
}

static struct tally_error *plan_one(struct planner *planner, struct metric *metric,
				    const char *name)
{
	AUTO_FORMULA struct formula formula = { 0 };
	size_t number;

	TRY(metric_expand(planner->options, metric, &formula));
	/* A figure is printed beside a count, so even a constant needs one. */
	if (!formula.names.keys.count)
		TRY(intern_add(&formula.names, "duration_time", strlen("duration_time"), &number));
	TRY(array_push(&planner->plan->metrics, (struct planned_metric){ metric, name, formula }));
	formula = (struct formula){ 0 };

	struct planned_metric *planned = array_last(&planner->plan->metrics);

	for (size_t i = 0; i < planned->formula.names.keys.count; i++)
		TRY(add_feeds(planner, planned, i));
	return NULL;
}

static uint64_t hypervisor_number(const struct tally_machine *machine, const char *name)
{
	char value[SYSFS_VALUE_SIZE];
	uint64_t number;

	if (!sysfs_read(machine, value, SYSFS_PMUS "/hv_24x7/interface/%s", name) ||
	    !parse_unsigned(value, strlen(value), &number))
		return 1;
	return MIN(MAX(number, 1), PARAMETER_LIMIT);
}

/* POWER's hv_24x7 metrics leave the chip or core open, and stand for one metric for each. */
static struct tally_error *plan_each_unit(struct planner *planner, struct metric *metric)
{
	const struct tally_machine *machine = planner->list->machine;
	uint64_t count = hypervisor_number(machine, "sockets") *
			 hypervisor_number(machine, "chipspersocket");

	if (metric->definition.per_core)
		count *= hypervisor_number(machine, "coresperchip");
	for (unsigned i = 0; i < MIN(count, PARAMETER_LIMIT); i++) {
		const char *name =
			arena_printf(&planner->plan->arena, "%s_%u", metric->definition.name, i);

		planner->options->parameter = i;
		TRY(name ? plan_one(planner, metric, name) : error_no_memory());
	}
	return NULL;
}

/* A group goes on without the members whose events the machine lacks. */
static struct tally_error *plan_request(struct planner *planner,
					const struct metric_request *request,
					struct tally_error **left_out)
{
	struct metric *metric = request->metric;
	const struct pmu *only_core = planner->list->only_core;

	if (only_core && metric->core && metric->core != only_core)
		return NULL;

	AUTO_ERROR struct tally_error *error =
		metric->origin == METRIC_VENDOR && strchr(metric->definition.formula, '?')
			? plan_each_unit(planner, metric)
			: plan_one(planner, metric, metric->definition.name);

	if (!error || !request->group || tally_error_get_kind(error) == TALLY_ERROR_NO_MEMORY)
		return TAKE(error);
	TRY(events_warn(planner->list, "%s goes without %s", request->group,
			tally_error_message(error)));
	if (!*left_out)
		*left_out = TAKE(error);
	return NULL;
}

static struct tally_error *warn_of_shared_slots(const struct planner *planner,
						const struct metric *metric)
{
	if (metric->origin != METRIC_TOPDOWN || !smt_is_on(planner->list->machine) ||
	    !pmu_has_alias(metric->core, "topdown-total-slots") ||
	    planner->options->literals.system_wide)
		return NULL;
	return events_warn(planner->list,
			   "this CPU counts slots for a whole core, which two threads share, so "
			   "topdown holds only for both together; use -a or -a --per-core");
}

static void planner_free(struct planner *planner)
{
	intern_free(&planner->encodings);
	array_free(&planner->first_of);
}

struct tally_error *plan_metrics(struct metric_plan *plan, const request_list *requests,
				 struct expand_options *options)
{
	CLEANUP(planner_free) struct planner planner = { plan, options, options->list };
	AUTO_ERROR struct tally_error *left_out = NULL;
	size_t first = planner.list->events.count;

	if (!requests->count)
		return NULL;
	TRY(note_users_events(&planner));
	for (size_t i = 0; i < requests->count; i++) {
		const struct metric *metric = requests->items[i].metric;

		/* Topdown's shares must add up, so they count together. */
		if (!i || !metric->topdown_level || !requests->items[i - 1].metric->topdown_level)
			first = planner.list->events.count;
		TRY(plan_request(&planner, &requests->items[i], &left_out));
		TRY(warn_of_shared_slots(&planner, metric));
		if (!metric->definition.ungrouped)
			group_events(planner.list, first);
	}
	if (plan->metrics.count)
		return NULL;
	return left_out ? TAKE(left_out)
			: error_with_remedy(error_input("the metrics are for another kind of core"),
					    "leave out --cputype");
}

bool plan_added(const struct metric_plan *plan, const struct tally_event *event)
{
	uintptr_t label = (uintptr_t)event->label;
	size_t number;

	return intern_find(&plan->own_labels, &label, sizeof(label), &number);
}

void plan_free(struct metric_plan *plan)
{
	array_for_each(planned, &plan->metrics) {
		formula_free(&planned->formula);
		array_free(&planned->feeds);
	}
	array_free(&plan->metrics);
	intern_free(&plan->own_labels);
	arena_free(&plan->arena);
	*plan = (struct metric_plan){ 0 };
}
