#include "event/catalog.h"

#include <stdio.h>
#include <string.h>

#include "event/emulated.h"
#include "event/syntax.h"
#include "machine/tracepoint.h"
#include "machine/vendor/vendor.h"

struct catalog_walk {
	struct tally_machine *machine;
	enum catalog_kind kind;
	event_entry_visitor *visit;
	void *context;
};

static const char *hardware_note(const struct catalog_walk *walk)
{
	return walk->machine->pmus.items[0]->is_stand_in ? "no PMU here" : NULL;
}

static enum catalog_kind kind_of(const struct generic_event *event)
{
	if (event->source == SOURCE_TOOL)
		return CATALOG_TOOL;
	return generic_is_hardware(event) ? CATALOG_HARDWARE : CATALOG_SOFTWARE;
}

static struct tally_error *walk_generic(const struct catalog_walk *walk)
{
	for (const struct generic_event *event = generic_events; event->name; event++) {
		struct event_entry entry = { kind_of(event), event->name, event->other_name };

		if (entry.kind == CATALOG_HARDWARE)
			entry.note = hardware_note(walk);
		if (entry.kind == walk->kind)
			TRY(walk->visit(walk->context, &entry));
	}
	return NULL;
}

static struct tally_error *walk_caches(const struct catalog_walk *walk)
{
	char name[PMU_NAME_LIMIT];
	struct event_entry entry = { CATALOG_CACHE, name, .note = hardware_note(walk) };

	for (unsigned i = 0; i < CACHE_EVENT_COUNT; i++)
		if (generic_cache_name(i, name))
			TRY(walk->visit(walk->context, &entry));
	return NULL;
}

static void entry_free(struct event_entry *entry)
{
	array_free(&entry->parameters);
}

static struct tally_error *visit_alias(void *context, struct pmu *pmu,
				       const struct pmu_alias *alias)
{
	const struct catalog_walk *walk = context;
	CLEANUP(entry_free)
	struct event_entry entry = { .kind = walk->kind,
				     .pmu = pmu->name,
				     .description = alias->description,
				     .alias = alias };
	bool stands_alone = walk->kind == CATALOG_VENDOR && pmu->is_core && !pmu_is_hybrid(pmu);
	AUTO_SYNTAX struct syntax tree = { 0 };
	AUTO_TEXT struct text name = { 0 };

	if (alias->terms && error_discard(syntax_parse_terms(alias->terms, &tree)))
		entry.note = "its definition is malformed";
	text_printf(&name, "%s/%s", pmu->name, alias->name);
	array_for_each(term, &tree.terms) {
		if (!term->value.text || strcmp(term->value.text, "?"))
			continue;
		text_printf(&name, ",%s=?", term->name.text);
		TRY(array_push(&entry.parameters, term->name.text));
	}
	text_append_char(&name, '/');
	TRY(text_check(&name));
	entry.modelled = walk->kind == CATALOG_SOFT &&
			 soft_event_is_modelled((uint64_t)(alias - pmu->aliases.items));
	entry.name = stands_alone ? alias->name : name.bytes;
	if (walk->kind == CATALOG_VENDOR && pmu->is_stand_in)
		entry.note = hardware_note(walk);
	return walk->visit(walk->context, &entry);
}

static struct tally_error *walk_aliases(struct catalog_walk *walk, struct pmu *pmu)
{
	TRY(pmu_list_aliases(pmu));
	array_for_each(listed, &pmu->aliases) {
		const struct pmu_alias *alias;

		TRY(pmu_find_alias(pmu, listed->name, &alias));
		TRY(visit_alias(walk, pmu, alias));
	}
	return NULL;
}

static struct tally_error *walk_pmus(struct catalog_walk *walk)
{
	array_for_each(pmu, &walk->machine->pmus)
		TRY(walk->kind == CATALOG_SYSFS ? walk_aliases(walk, *pmu)
						: vendor_each_alias(*pmu, visit_alias, walk));
	return NULL;
}

static struct tally_error *visit_tracepoint(void *context, const char *system, const char *name)
{
	const struct catalog_walk *walk = context;
	char joined[2 * PMU_NAME_LIMIT];
	uint64_t id;

	if (error_discard(tracepoint_id(walk->machine, system, name, &id)))
		return NULL;
	snprintf(joined, sizeof(joined), "%s:%s", system, name);
	return walk->visit(walk->context, &(struct event_entry){ CATALOG_TRACEPOINT, joined });
}

struct tally_error *event_catalog_each(struct tally_machine *machine, enum catalog_kind kind,
				       event_entry_visitor *visit, void *context)
{
	struct catalog_walk walk = { machine, kind, visit, context };
	struct pmu *soft;

	TRY(machine_load_pmus(machine));
	switch (kind) {
	case CATALOG_CACHE:
		return walk_caches(&walk);
	case CATALOG_SOFT:
		TRY(machine_soft_pmu(machine, &soft));
		return walk_aliases(&walk, soft);
	case CATALOG_SYSFS:
	case CATALOG_VENDOR:
		return walk_pmus(&walk);
	case CATALOG_BREAKPOINT:
		return visit(context, &(struct event_entry){ kind, "mem:ADDRESS[/LENGTH][:rwx]" });
	case CATALOG_TRACEPOINT:
		return tracepoint_each(machine, "*", "*", visit_tracepoint, &walk);
	default:
		return walk_generic(&walk);
	}
}
