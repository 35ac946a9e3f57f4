#include "metric/catalog.h"

#include <string.h>
#include <strings.h>

#include "base/nearest.h"
#include "metric/metric.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

static struct tally_error *add(struct catalog *catalog, struct metric metric)
{
	struct metric *added = arena_alloc(&catalog->arena, sizeof(*added));
	char key[PMU_NAME_LIMIT];
	size_t number;

	if (!added)
		return error_no_memory();
	*added = metric;
	TRY(array_push(&catalog->metrics, added));
	TRY(array_resize(&catalog->first_of, catalog->names.keys.count + 1));
	TRY(intern_add(&catalog->names, key, name_to_key(metric.definition.name, key), &number));

	struct metric **link = &catalog->first_of.items[number];

	while (*link)
		link = &(*link)->namesake;
	*link = added;
	return NULL;
}

static struct tally_error *load_builtin(struct catalog *catalog)
{
	for (const struct metric_definition *each = builtin_metrics; each->name; each++)
		TRY(add(catalog, (struct metric){ *each, METRIC_BUILTIN }));
	return NULL;
}

static struct tally_error *load_topdown(struct catalog *catalog)
{
	for (size_t i = 0; i < catalog->machine->core_pmu_count; i++) {
		struct pmu *core = catalog->machine->pmus.items[i];

		for (const struct topdown_share *share = topdown_shares;
		     share < topdown_shares + TOPDOWN_SHARES; share++)
			if (pmu_has_alias(core, share->event))
				TRY(add(catalog, (struct metric){ share->metric, METRIC_TOPDOWN,
								  core, share->level }));
	}
	return NULL;
}

static struct tally_error *load_vendor(struct catalog *catalog)
{
	const metric_definition_list *definitions;

	TRY(vendor_metrics(catalog->machine, &definitions));
	array_for_each(each, definitions)
		if (!catalog_find(catalog, each->name, METRIC_VENDOR, each->core))
			TRY(add(catalog, (struct metric){ *each, METRIC_VENDOR, each->core }));
	return NULL;
}

struct tally_error *catalog_load(struct catalog *catalog, enum metric_origin origin)
{
	if (origin == METRIC_USER || catalog->loaded[origin])
		return NULL;
	TRY(machine_load_pmus(catalog->machine));
	if (origin == METRIC_VENDOR)
		TRY(load_vendor(catalog));
	else
		TRY(origin == METRIC_BUILTIN ? load_builtin(catalog) : load_topdown(catalog));
	catalog->loaded[origin] = true;
	return NULL;
}

struct metric *catalog_find(const struct catalog *catalog, const char *name,
			    enum metric_origin origin, const struct pmu *core)
{
	char key[PMU_NAME_LIMIT];
	size_t number;

	if (!catalog->first_of.count ||
	    !intern_find(&catalog->names, key, name_to_key(name, key), &number))
		return NULL;
	for (struct metric *each = catalog->first_of.items[number]; each; each = each->namesake)
		if (each->origin == origin && (!core || !each->core || each->core == core))
			return each;
	return NULL;
}

struct tally_error *metric_parse(struct metric *metric)
{
	if (metric->formula.nodes.count)
		return NULL;

	struct tally_error *error =
		formula_parse(metric->definition.formula, metric->formula_start, &metric->formula);

	if (error)
		metric->formula.nodes.count = 0;
	return error;
}

struct tally_error *catalog_define(struct catalog *catalog, const char *definition,
				   struct metric **metric)
{
	const char *start = definition + strspn(definition, " \t");
	size_t length = strspn(start, LETTERS) ? strspn(start, LETTERS "0123456789.-") : 0;
	const char *equals = start + length + strspn(start + length, " \t");

	if (!length || length >= PMU_NAME_LIMIT || *equals != '=')
		return error_with_remedy(
			error_input("'%.80s' does not start with a metric's name and '='",
				    definition),
			"write NAME=FORMULA, with up to %d letters, digits and _ . - in NAME",
			PMU_NAME_LIMIT - 1);

	struct metric defined = {
		.definition = { arena_strndup(&catalog->arena, start, length),
				arena_strdup(&catalog->arena, definition), "", "" },
		.formula_start = (size_t)(equals + 1 - definition),
	};

	if (!defined.definition.name || !defined.definition.formula)
		return error_no_memory();
	if (catalog_find(catalog, defined.definition.name, METRIC_USER, NULL))
		return error_with_remedy(
			error_input("the metric '%s' is defined twice", defined.definition.name),
			"give each formula a name of its own");
	TRY(add(catalog, defined));
	*metric = *array_last(&catalog->metrics);
	return metric_parse(*metric);
}

/* Copies the next name of a list such as "Mem;TopdownL2". False at its end. */
static bool next_group(const char **groups, char name[PMU_NAME_LIMIT])
{
	*groups += strspn(*groups, "; ");

	size_t length = strcspn(*groups, ";"), kept = MIN(length, PMU_NAME_LIMIT - 1);

	memcpy(name, *groups, kept);
	name[kept] = '\0';
	*groups += length;
	return length;
}

static bool is_in_group(const struct metric *metric, const char *wanted)
{
	char group[PMU_NAME_LIMIT];

	for (const char *rest = metric->definition.groups; next_group(&rest, group);)
		if (!strcasecmp(group, wanted))
			return true;
	return false;
}

static struct tally_error *unknown_metric(const struct catalog *catalog, const char *name)
{
	struct nearest nearest = nearest_to(name);
	char group[PMU_NAME_LIMIT];

	array_for_each(metric, &catalog->metrics) {
		nearest_offer(&nearest, (*metric)->definition.name);
		for (const char *rest = (*metric)->definition.groups; next_group(&rest, group);)
			nearest_offer(&nearest, group);
	}
	return nearest_suggest(&nearest, error_input("unknown metric '%.200s'", name),
			       catalog->machine->events_dir
				       ? "'tally list metric' shows this machine's"
				       : "'tally list metric' shows this machine's; "
					 "--events-dir adds the vendor's");
}

static struct tally_error *select_from(struct catalog *catalog, const char *name,
				       enum metric_origin origin, bool by_group,
				       metric_list *selected)
{
	TRY(catalog_load(catalog, origin));
	array_for_each(metric, &catalog->metrics)
		if ((*metric)->origin == origin &&
		    (by_group ? is_in_group(*metric, name)
			      : !strcasecmp((*metric)->definition.name, name)))
			TRY(array_push(selected, *metric));
	return NULL;
}

struct tally_error *catalog_select(struct catalog *catalog, const char *name, metric_list *selected,
				   bool *is_group)
{
	/* The vendor knows its CPU better than a generic formula does. */
	static const enum metric_origin order[] = { METRIC_USER, METRIC_VENDOR, METRIC_BUILTIN,
						    METRIC_TOPDOWN };
	size_t before = selected->count;

	for (size_t i = 0; i < 2 * COUNT_OF(order); i++) {
		*is_group = i % 2;
		TRY(select_from(catalog, name, order[i / 2], *is_group, selected));
		if (selected->count > before)
			return NULL;
	}
	return unknown_metric(catalog, name);
}

struct tally_error *metric_each(struct tally_machine *machine, metric_visitor *visit, void *context)
{
	CLEANUP(catalog_free) struct catalog catalog = { machine };

	for (enum metric_origin origin = METRIC_BUILTIN; origin <= METRIC_VENDOR; origin++)
		TRY(catalog_load(&catalog, origin));
	array_for_each(metric, &catalog.metrics) {
		const struct metric_definition *each = &(*metric)->definition;
		const struct metric *taken =
			catalog_find(&catalog, each->name, METRIC_VENDOR, NULL);

		if (!taken)
			taken = catalog_find(&catalog, each->name, (*metric)->origin, NULL);
		if (taken == *metric)
			TRY(visit(context, &(struct metric_description){ each->name, each->groups,
									 each->formula,
									 each->description }));
	}
	return NULL;
}

void catalog_free(struct catalog *catalog)
{
	array_for_each(metric, &catalog->metrics)
		formula_free(&(*metric)->formula);
	array_free(&catalog->metrics);
	array_free(&catalog->first_of);
	intern_free(&catalog->names);
	arena_free(&catalog->arena);
}
