#include "profile/probe/catalogue.h"

#include <stdio.h>

#include "event/generic.h"
#include "machine/tracepoint.h"
#include "machine/vendor/vendor.h"

struct walk {
	name_visitor *visit;
	void *context;
};

static struct tally_error *each_generic(const struct walk *walk)
{
	char name[PMU_NAME_LIMIT];

	for (const struct generic_event *event = generic_events; event->name; event++) {
		TRY(walk->visit(walk->context, event->name));
		if (event->other_name)
			TRY(walk->visit(walk->context, event->other_name));
	}
	for (unsigned i = 0; i < CACHE_EVENT_COUNT; i++)
		if (generic_cache_name(i, name))
			TRY(walk->visit(walk->context, name));
	return NULL;
}

static struct tally_error *visit_alias(void *context, struct pmu *pmu,
				       const struct pmu_alias *alias)
{
	const struct walk *walk = context;
	char name[2 * PMU_NAME_LIMIT];

	if (pmu->is_core || pmu->type == SOFT_PMU_TYPE)
		snprintf(name, sizeof(name), "%s", alias->name);
	else
		snprintf(name, sizeof(name), "%s/%s/", pmu->name, alias->name);
	return walk->visit(walk->context, name);
}

static struct tally_error *each_alias(struct walk *walk, struct pmu *pmu)
{
	TRY(pmu_list_aliases(pmu));
	for (size_t i = 0; i < pmu->aliases.count; i++)
		TRY(visit_alias(walk, pmu, &pmu->aliases.items[i]));
	return NULL;
}

struct tally_error *catalogue_each_event(struct tally_machine *machine, name_visitor *visit,
					 void *context)
{
	struct walk walk = { visit, context };
	struct pmu *soft;

	TRY(each_generic(&walk));
	TRY(machine_load_pmus(machine));
	TRY(machine_soft_pmu(machine, &soft));
	TRY(each_alias(&walk, soft));
	array_for_each(pmu, &machine->pmus) {
		TRY(each_alias(&walk, *pmu));
		if (!(*pmu)->is_stand_in)
			TRY(vendor_each_alias(*pmu, visit_alias, &walk));
	}
	return NULL;
}

static struct tally_error *visit_tracepoint(void *context, const char *system, const char *event)
{
	const struct walk *walk = context;
	char name[2 * PMU_NAME_LIMIT];

	snprintf(name, sizeof(name), "%s:%s", system, event);
	return walk->visit(walk->context, name);
}

struct tally_error *catalogue_each_tracepoint(struct tally_machine *machine, name_visitor *visit,
					      void *context)
{
	return tracepoint_each(machine, "*", "*", visit_tracepoint,
			       &(struct walk){ visit, context });
}

void append_probe_spelling(struct text *out, const char *name)
{
	for (; *name; name++)
		text_append_char(out, *name == '-' ? '_' : *name);
}
