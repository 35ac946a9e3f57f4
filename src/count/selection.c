#include "count/selection.h"

#include <string.h>
#include <strings.h>

#include "event/modifier.h"
#include "event/pfm.h"
#include "kernel/cgroup.h"

struct selection_request {
	const struct event_selection *selection;
	const struct target *target;
	struct metric_set *metrics;
};

static const char *const detail_events[] = {
	"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	"L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-"
	"misses",
	"L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

/* Those of them that the software PMU models, and then the rest of what it does. */
static const char *const modelled_detail_events[COUNT_OF(detail_events)] = {
	"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	"L1-icache-load-misses,dTLB-load-misses",
	"L1-dcache-stores,L1-dcache-store-misses,LLC-stores,LLC-store-misses,cache-references,"
	"cache-misses",
};

static struct tally_error *add_topdown_defaults(struct tally_events *list, struct pmu *pmu)
{
	static const char *const names[] = { "slots", "topdown-retiring", "topdown-bad-spec",
					     "topdown-fe-bound", "topdown-be-bound" };
	AUTO_TEXT struct text group = { 0 };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (!pmu_has_alias(pmu, names[i]))
			return NULL;
		text_append_char(&group, i ? ',' : '{');
		if (pmu_is_hybrid(pmu))
			text_printf(&group, "%s/%s/", pmu->name, names[i]);
		else
			text_append_string(&group, names[i]);
	}
	text_append_char(&group, '}');
	TRY(text_check(&group));
	return events_add(list, group.bytes);
}

static struct tally_error *add_defaults(const struct target *target, struct tally_events *list)
{
	static const char *const stalls[] = { "stalled-cycles-frontend", "stalled-cycles-backend" };
	struct pmu **cores = list->machine->pmus.items;

	TRY(events_add(list, target->cpus.count ? "cpu-clock" : "task-clock"));
	TRY(events_add(list, "context-switches,cpu-migrations,page-faults,cycles"));
	for (size_t i = 0; i < COUNT_OF(stalls) && !list->use_models; i++)
		if (pmu_has_alias(cores[0], stalls[i]))
			TRY(events_add(list, stalls[i]));
	TRY(events_add(list, "instructions,branches,branch-misses"));
	for (size_t i = 0; i < list->machine->core_pmu_count && !list->prefer_soft; i++)
		if (!list->only_core || list->only_core == cores[i])
			TRY(add_topdown_defaults(list, cores[i]));
	return NULL;
}

/* The models are slow, so the default events use them only with -d. */
static struct tally_error *add_unnamed(const struct selection_request *request,
				       struct tally_events *list)
{
	const struct event_selection *selection = request->selection;
	bool use_models = list->use_models;

	list->use_models &= selection->detail > 0;
	if (selection_uses_defaults(selection))
		TRY(add_defaults(request->target, list));
	list->use_models = use_models;
	for (size_t level = 0; level < MIN(selection->detail, COUNT_OF(detail_events)); level++)
		TRY(events_add(list, (use_models ? modelled_detail_events : detail_events)[level]));
	return NULL;
}

static struct tally_error *add_option(struct tally_events *list, const struct event_request *option)
{
	size_t first = list->events.count;

	TRY(option->from_pfm ? events_add_pfm(list, option->text) : events_add(list, option->text));
	for (size_t i = first; option->filter && i < list->events.count; i++) {
		struct tally_event *event = &list->events.items[i];

		/* As in perf it is for the last event, and for all the matches of a pattern. */
		if (i + 1 < list->events.count && !(event->changes & EXPANDED_FROM_PATTERN))
			continue;
		if (event->attr.perf.type != PERF_TYPE_TRACEPOINT)
			return error_input("--filter is for tracepoints, and '%s' is not one",
					   event->label);
		event->filter = option->filter;
	}
	return NULL;
}

static struct tally_error *choose_core(struct tally_events *list, const char *type)
{
	const struct tally_machine *machine = list->machine;
	AUTO_TEXT struct text known = { 0 };

	for (size_t i = 0; i < machine->core_pmu_count; i++) {
		const struct pmu *pmu = machine->pmus.items[i];
		const char *kind = strncmp(pmu->name, "cpu_", 4) ? pmu->name : pmu->name + 4;

		if (!strcasecmp(type, kind) || !strcasecmp(type, pmu->name)) {
			list->only_core = pmu;
			return NULL;
		}
		text_printf(&known, " %s", kind);
	}
	return error_with_remedy(error_input("this machine has no cores of type '%s'", type),
				 "it has:%s", text_string(&known));
}

/* -G a,,b gives the first event cgroup a, the second none, the third b. One name is for all. */
static struct tally_error *assign_cgroups(const struct event_selection *selection,
					  struct tally_events *list)
{
	AUTO_ARRAY cgroup_list names = { 0 };
	size_t written = 0;

	array_for_each(option, &selection->cgroups) {
		char *rest = arena_strdup(&list->arena, *option);

		if (!rest)
			return error_no_memory();
		while (rest)
			TRY(array_push(&names, strsep(&rest, ",")));
	}
	array_for_each(event, &list->events) {
		written += event != list->events.items && event->origin != event[-1].origin &&
			   names.count > 1;
		if (written < names.count && *names.items[written])
			event->cgroup = names.items[written];
		if (event != list->events.items && event->group == event[-1].group &&
		    strcmp(event->cgroup ? event->cgroup : "",
			   event[-1].cgroup ? event[-1].cgroup : ""))
			return error_input(
				"-G puts '%s' in another cgroup than the rest of its group",
				event->label);
	}
	return written + 1 < names.count
		       ? error_input("-G names more cgroups than there are events")
		       : NULL;
}

static struct tally_error *expand_cgroups(const char *patterns, struct arena *arena,
					  cgroup_list *names)
{
	char *rest = arena_strdup(arena, patterns);

	if (!rest)
		return error_no_memory();
	while (rest)
		TRY(cgroup_expand(strsep(&rest, ","), arena, names));
	return NULL;
}

static struct tally_error *repeat_for_cgroups(const char *patterns, struct tally_events *list)
{
	size_t count = list->events.count, origins = list->origin_count, groups = list->group_count;
	AUTO_ARRAY cgroup_list names = { 0 };

	TRY(expand_cgroups(patterns, &list->arena, &names));
	for (size_t copy = 0; copy < names.count; copy++) {
		for (size_t i = 0; i < count; i++) {
			struct tally_event event = list->events.items[i];

			event.cgroup = names.items[copy];
			event.origin += copy * origins;
			event.group += copy * groups;
			if (copy)
				TRY(events_append(list, &event));
			else
				list->events.items[i] = event;
		}
	}
	list->origin_count *= names.count;
	list->group_count *= names.count;
	return NULL;
}

static struct tally_error *add_events(void *context, struct tally_events *list)
{
	const struct selection_request *request = context;
	const struct event_selection *selection = request->selection;

	if (selection->no_events && !selection->events.count)
		return NULL;
	if (selection->cputype)
		TRY(choose_core(list, selection->cputype));
	array_for_each(option, &selection->events)
		TRY(add_option(list, option));
	TRY(add_unnamed(request, list));
	TRY(metric_set_add_events(request->metrics, list));
	events_default_privilege(list, selection->all_user, selection->all_kernel);
	array_for_each(event, &list->events)
		event->group = selection->one_group ? 0 : event->group;
	if (selection->each_cgroup)
		return repeat_for_cgroups(selection->each_cgroup, list);
	return assign_cgroups(selection, list);
}

static struct tally_error *choose_metrics(const struct selection_request *request)
{
	const struct event_selection *selection = request->selection;
	uint64_t level = selection->topdown_level;

	metric_set_system_wide(request->metrics,
			       request->target->cpus.count && request->target->every_cpu);
	array_for_each(formula, &selection->formulas)
		TRY(metric_set_add_formula(request->metrics, *formula));
	array_for_each(names, &selection->metrics)
		TRY(metric_set_add_named(request->metrics, *names));
	if (!selection->topdown)
		return NULL;
	return metric_set_add_topdown(request->metrics,
				      level == TOPDOWN_LEVEL_UNSET ? 1 : (unsigned)level);
}

bool selection_uses_defaults(const struct event_selection *selection)
{
	return !selection->events.count && !selection->metrics.count &&
	       !selection->formulas.count && !selection->topdown && !selection->no_events;
}

struct tally_error *selection_build(const struct event_selection *selection,
				    struct tally_machine *machine, enum source_mode mode,
				    const struct target *target, struct metric_set **metrics,
				    struct tally_events **events)
{
	bool launched = target_is_command(target);

	TRY(metric_set_new(machine, metrics));

	struct selection_request request = { selection, target, *metrics };

	TRY(choose_metrics(&request));
	/* Who names no event has their program translated only as a last resort. */
	if (mode == SOURCE_MODE_AUTO && selection_uses_defaults(selection) &&
	    !(launched && only_soft_can_count()))
		mode = SOURCE_MODE_KERNEL;
	return events_build(machine, mode, launched, add_events, &request, events);
}

void selection_free(struct event_selection *selection)
{
	array_free(&selection->events);
	array_free(&selection->metrics);
	array_free(&selection->formulas);
	array_free(&selection->cgroups);
}
