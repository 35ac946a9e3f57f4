/* A set of metrics: from what was asked for, through its events, to figures. */
#include "metric/metric.h"

#include <string.h>

#include "metric/bind.h"

struct metric_set {
	struct catalog catalog;
	request_list requests;
	bool system_wide;
	struct metric_plan plan;
	struct formula derived[DERIVED_FORMULAS];
	struct sheet sheet;
};

struct tally_error *metric_set_new(struct tally_machine *machine, struct metric_set **set)
{
	CLEANUP(metric_set_free_p) struct metric_set *created = calloc(1, sizeof(*created));

	if (!created)
		return error_no_memory();
	TRY(machine_acquire(machine, &created->catalog.machine));
	*set = TAKE(created);
	return NULL;
}

void metric_set_free(struct metric_set *set)
{
	if (!set)
		return;
	sheet_free(&set->sheet);
	for (size_t i = 0; i < DERIVED_FORMULAS; i++)
		formula_free(&set->derived[i]);
	plan_free(&set->plan);
	array_free(&set->requests);
	catalog_free(&set->catalog);
	tally_machine_close(set->catalog.machine);
	free(set);
}

void metric_set_system_wide(struct metric_set *set, bool system_wide)
{
	set->system_wide = system_wide;
}

static struct tally_error *request(struct metric_set *set, struct metric *metric, const char *group)
{
	if (metric->requested)
		return NULL;
	metric->requested = true;
	return array_push(&set->requests, (struct metric_request){ metric, group });
}

static struct tally_error *request_by_name(struct metric_set *set, const char *name)
{
	AUTO_ARRAY metric_list selected = { 0 };
	bool is_group;

	if (!*name)
		return error_with_remedy(error_input("a metric's name is empty"),
					 "put one comma between names");
	TRY(catalog_select(&set->catalog, name, &selected, &is_group));
	array_for_each(metric, &selected)
		TRY(request(set, *metric, is_group ? name : NULL));
	return NULL;
}

struct tally_error *metric_set_add_named(struct metric_set *set, const char *names)
{
	char *rest = arena_strdup(&set->catalog.arena, names);

	if (!rest)
		return error_no_memory();
	while (rest) {
		char *name = strsep(&rest, ",");
		size_t length;

		name += strspn(name, " \t");
		for (length = strlen(name); length && strchr(" \t\r\n", name[length - 1]);)
			name[--length] = '\0';
		TRY(request_by_name(set, name));
	}
	return NULL;
}

struct tally_error *metric_set_add_formula(struct metric_set *set, const char *definition)
{
	struct metric *metric;

	TRY(catalog_define(&set->catalog, definition, &metric));
	return request(set, metric, NULL);
}

struct tally_error *metric_set_add_topdown(struct metric_set *set, unsigned level)
{
	unsigned deepest = 0;

	if (level > TOPDOWN_LEVELS)
		return error_with_remedy(
			error_input("there are %d levels of topdown built in", TOPDOWN_LEVELS),
			"for level %u, use -M TopdownL%u with --events-dir", level, level);
	TRY(catalog_load(&set->catalog, METRIC_TOPDOWN));
	array_for_each(metric, &set->catalog.metrics)
		deepest = MAX(deepest, (*metric)->topdown_level);
	if (!deepest)
		return error_with_remedy(
			error_input("this machine's PMU has no topdown events"),
			"they need an Intel CPU whose PMU the kernel can see (try 'tally doctor'); "
			"on others, use the vendor's metrics with -M and --events-dir");
	if (level > deepest)
		return error_with_remedy(error_input("this CPU has only level 1 of topdown"),
					 "use --td-level 1, or -M TopdownL2 with --events-dir");
	array_for_each(metric, &set->catalog.metrics)
		if ((*metric)->topdown_level && (!level || (*metric)->topdown_level <= level))
			TRY(request(set, *metric, NULL));
	return NULL;
}

struct tally_error *metric_set_add_events(struct metric_set *set, struct tally_events *list)
{
	struct expand_options options = { &set->catalog, list,
					  .literals = { set->catalog.machine, set->system_wide } };

	sheet_free(&set->sheet);
	plan_free(&set->plan);
	return plan_metrics(&set->plan, &set->requests, &options);
}

struct tally_error *metric_set_bind(struct metric_set *set, const struct metric_input *inputs,
				    size_t count)
{
	sheet_free(&set->sheet);
	set->sheet = (struct sheet){ inputs, count };
	TRY(bind_planned(&set->sheet, &set->plan));
	TRY(bind_derived(&set->sheet, &set->plan, set->derived));
	sheet_sort(&set->sheet);
	return NULL;
}

struct tally_error *metric_set_evaluate(struct metric_set *set,
					const struct tally_reading *readings, uint64_t elapsed_ns,
					figure_list *figures)
{
	return sheet_evaluate(&set->sheet, readings, elapsed_ns, figures);
}
