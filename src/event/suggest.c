#include "event/suggest.h"

#include <stdio.h>
#include <string.h>

#include "base/nearest.h"
#include "event/generic.h"
#include "event/terms.h"
#include "machine/tracepoint.h"
#include "machine/vendor/vendor.h"

#define SEE_LIST "'tally list' shows the events"

static struct tally_error *offer_alias(void *nearest, struct pmu *pmu,
				       const struct pmu_alias *alias)
{
	(void)pmu;
	nearest_offer(nearest, alias->name);
	return NULL;
}

/* A suggestion is a courtesy, so what cannot be read is passed over. */
static void offer_sysfs_events(struct nearest *nearest, struct pmu *pmu)
{
	error_discard(pmu_list_aliases(pmu));
	array_for_each(alias, &pmu->aliases)
		nearest_offer(nearest, alias->name);
}

static void offer_generic_events(struct nearest *nearest)
{
	char name[PMU_NAME_LIMIT];

	for (const struct generic_event *event = generic_events; event->name; event++) {
		nearest_offer(nearest, event->name);
		if (event->other_name)
			nearest_offer(nearest, event->other_name);
	}
	for (unsigned i = 0; i < CACHE_EVENT_COUNT; i++)
		if (generic_cache_name(i, name))
			nearest_offer(nearest, name);
}

static void offer_common_terms(struct nearest *nearest)
{
	for (size_t i = 0; common_term_name(i); i++)
		nearest_offer(nearest, common_term_name(i));
}

struct tally_error *suggest_pmu_term(struct pmu *pmu, const char *name)
{
	AUTO_TEXT struct text fields = { 0 };
	struct nearest nearest = nearest_to(name);

	if (pmu->is_stand_in)
		return error_with_remedy(
			error_input("this machine has no core PMU, so no field or event '%.80s'",
				    name),
			"'tally doctor' shows what can be counted");
	error_discard(pmu_load_formats(pmu));
	text_append_string(&fields, pmu->formats.count ? "its fields are" : SEE_LIST);
	array_for_each(format, &pmu->formats) {
		nearest_offer(&nearest, format->name);
		text_printf(&fields, " %s", format->name);
	}
	offer_common_terms(&nearest);
	offer_sysfs_events(&nearest, pmu);
	if (pmu->is_core) {
		offer_generic_events(&nearest);
		error_discard(vendor_each_alias(pmu, offer_alias, &nearest));
	}
	return nearest_suggest(&nearest,
			       error_input("%s has no field or event '%.80s'", pmu->name, name),
			       text_string(&fields));
}

struct tally_error *suggest_common_term(const struct term *term, bool on_tracepoint)
{
	struct nearest nearest = nearest_to(term->name.text);
	struct tally_error *error =
		error_input("this kind of event takes no term '%.80s'", term->name.text);

	if (on_tracepoint)
		return error_with_remedy(error, "a tracepoint takes call-graph, stack-size, "
						"max-stack, nr, inherit and overwrite");
	offer_common_terms(&nearest);
	return nearest_suggest(&nearest, error, "to set a PMU's fields, write PMU/EVENT,FIELD=N/");
}

struct tally_error *suggest_event(struct tally_machine *machine, const char *name, bool may_be_pmu)
{
	struct nearest nearest = nearest_to(name);
	struct tally_error *error =
		error_input("unknown %s '%.80s'", may_be_pmu ? "PMU or event" : "event", name);
	struct pmu *soft;

	array_for_each(pmu, &machine->offline_pmus)
		if (pmu_matches(*pmu, name))
			return error_with_remedy(error, "the PMU %s has no CPU online",
						 (*pmu)->name);
	if (!may_be_pmu && machine_pmu_by_name(machine, name))
		return error_with_remedy(error, "that is a PMU: write %s/EVENT/", name);
	array_for_each(pmu, &machine->pmus)
		if (may_be_pmu)
			nearest_offer(&nearest, (*pmu)->name);
	if (may_be_pmu && !strcmp(name, "cpu"))
		return error_with_remedy(error, "this machine's core PMU is called %s",
					 (*machine->pmus.items)->name);
	offer_generic_events(&nearest);
	if (!error_discard(machine_soft_pmu(machine, &soft)))
		offer_sysfs_events(&nearest, soft);
	array_for_each(pmu, &machine->pmus)
		offer_sysfs_events(&nearest, *pmu);
	array_for_each(pmu, &machine->pmus)
		if (nearest.distance > 1)
			error_discard(vendor_each_alias(*pmu, offer_alias, &nearest));
	return nearest_suggest(&nearest, error,
			       vendor_shortfall(machine) ? vendor_shortfall(machine) : SEE_LIST);
}

static struct tally_error *offer_tracepoint(void *nearest, const char *system, const char *name)
{
	char joined[2 * PMU_NAME_LIMIT];

	snprintf(joined, sizeof(joined), "%s:%s", system, name);
	nearest_offer(nearest, joined);
	return NULL;
}

struct tally_error *suggest_tracepoint(struct tally_machine *machine, const char *system,
				       const char *name)
{
	char typed[NEAREST_NAME_LIMIT];

	snprintf(typed, sizeof(typed), "%s:%s", system, name);

	struct nearest nearest = nearest_to(typed);

	error_discard(tracepoint_each(machine, "*", "*", offer_tracepoint, &nearest));
	return nearest_suggest(&nearest,
			       strpbrk(typed, "*?[")
				       ? error_input("no tracepoint matches '%s'", typed)
				       : error_input("unknown tracepoint '%s'", typed),
			       "'tally list tracepoint' shows the tracepoints");
}
