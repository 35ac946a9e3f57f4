/* Events that start with one word: a generic name, rNNN, a PMU, or a sysfs or vendor name. */
#include <strings.h>

#include "event/emulated.h"
#include "event/resolve.h"
#include "event/suggest.h"
#include "machine/vendor/vendor.h"

/* The PMU that the kernel gives an event to. */
static struct pmu *pmu_for(const struct tally_machine *machine, uint32_t type, uint64_t config)
{
	bool is_generic = type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;

	if (is_generic && config >> PERF_PMU_TYPE_SHIFT)
		return machine_pmu_by_type(machine, (uint32_t)(config >> PERF_PMU_TYPE_SHIFT));
	if (!is_generic && type != PERF_TYPE_RAW)
		return machine_pmu_by_type(machine, type);

	struct pmu *raw = machine_pmu_by_type(machine, PERF_TYPE_RAW);

	return raw ? raw : machine->pmus.items[0];
}

static struct tally_error *finish_generic(const struct written *written, struct tally_event *event)
{
	uint64_t config = event->attr.perf.config;

	TRY(encode_common_terms(written, event));
	if (event->source != SOURCE_KERNEL && event->attr.perf.config != config)
		return error_input("'%s' is counted by tally, and has no config to set",
				   written->syntax->first.text);
	/* config= replaces the event's number, but not the kind of core that it is for. */
	if (event->pmu && event->pmu->is_core)
		event->attr.perf.config |= config & pmu_generic_bits(event->pmu);
	if (event_is_clock(event)) {
		event->unit = "msec";
		event->scale = 1e-6;
	} else if (event->source == SOURCE_TOOL) {
		event->unit = "ns";
	}
	return written_append(written, event);
}

struct tally_error *resolve_numbers(const struct written *written, uint32_t type, uint64_t config)
{
	struct tally_event event =
		written_blank(written, pmu_for(written->list->machine, type, config));

	event.attr.perf.type = type;
	event.attr.perf.config = config;
	return finish_generic(written, &event);
}

static bool is_left_out(const struct tally_events *list, const struct pmu *pmu)
{
	return list->only_core && pmu->is_core && pmu != list->only_core;
}

static struct tally_error *add_on_each_core(const struct written *written,
					    const struct generic_event *generic)
{
	struct tally_events *list = written->list;
	const char *name = written->label;

	if (generic->type == PERF_TYPE_HW_CACHE)
		name = arena_strdup(&list->arena, written->syntax->first.text);
	if (!name)
		return error_no_memory();
	for (size_t i = 0; i < list->machine->core_pmu_count; i++) {
		struct tally_event event = written_blank(written, list->machine->pmus.items[i]);

		if (is_left_out(list, event.pmu))
			continue;
		event.name = name;
		event.changes = pmu_is_hybrid(event.pmu) ? EXPANDED_FOR_HYBRID : 0;
		encode_generic(generic, &event);
		TRY(finish_generic(written, &event));
	}
	return NULL;
}

static struct tally_error *add_emulated(const struct written *written, enum soft_event id)
{
	struct pmu *soft;

	TRY(machine_soft_pmu(written->list->machine, &soft));

	struct tally_event event = written_blank(written, soft);

	event.attr.perf.config = id;
	return finish_generic(written, &event);
}

static struct tally_error *resolve_generic(const struct written *written,
					   const struct generic_event *generic)
{
	const struct tally_events *list = written->list;
	enum soft_event soft;

	if (emulated_find(generic->type, generic->config, &soft) &&
	    (soft_event_is_modelled(soft) ? list->use_models : list->prefer_soft))
		return add_emulated(written, soft);
	if (generic_is_hardware(generic))
		return add_on_each_core(written, generic);
	if (generic->source == SOURCE_KERNEL)
		return resolve_numbers(written, generic->type, generic->config);

	struct tally_event event = written_blank(written, NULL);

	encode_generic(generic, &event);
	return finish_generic(written, &event);
}

static struct tally_error *add_on_pmu(const struct written *written, struct pmu *pmu,
				      const struct pmu_alias *alias)
{
	struct tally_event event = written_blank(written, pmu);

	TRY(encode_pmu_terms(written, alias, &event));
	if (event.source == SOURCE_SOFT && event.attr.perf.config >= SOFT_EVENT_COUNT)
		return error_with_remedy(error_input("the software PMU has no such event"),
					 "'tally list soft' shows its events");
	return written_append(written, &event);
}

/* Spreads a written event over several PMUs. It fails only if all of them refuse it. */
struct spread {
	const struct written *written;
	size_t first;
	struct tally_error *refusal; /* the first */
};

static struct tally_error *spread_to(struct spread *spread, struct pmu *pmu,
				     const struct pmu_alias *alias)
{
	struct tally_error *error = add_on_pmu(spread->written, pmu, alias);

	if (!error || tally_error_get_kind(error) != TALLY_ERROR_INPUT ||
	    spread->written->list->events.count == EVENT_LIMIT)
		return error;
	if (spread->refusal)
		tally_error_free(error);
	else
		spread->refusal = error;
	return NULL;
}

static struct tally_error *spread_finish(struct spread *spread, bool *found)
{
	struct tally_events *list = spread->written->list;
	size_t added = list->events.count - spread->first;

	*found = added || spread->refusal;
	for (size_t i = spread->first; i < list->events.count; i++) {
		struct tally_event *event = &list->events.items[i];

		if (pmu_is_hybrid(event->pmu))
			event->changes |= EXPANDED_FOR_HYBRID;
		else if (added > 1)
			event->changes |= EXPANDED_OVER_PMUS;
	}
	return added ? NULL : TAKE(spread->refusal);
}

static void spread_free(struct spread *spread)
{
	tally_error_free(spread->refusal);
}

static struct tally_error *resolve_pattern(const struct written *written, bool *found)
{
	CLEANUP(spread_free) struct spread spread = { written, written->list->events.count };

	array_for_each(pmu, &written->list->machine->pmus)
		if (pmu_matches(*pmu, written->syntax->first.text) &&
		    !is_left_out(written->list, *pmu))
			TRY(spread_to(&spread, *pmu, NULL));
	return spread_finish(&spread, found);
}

typedef struct tally_error *alias_finder(struct pmu *pmu, const char *name,
					 const struct pmu_alias **alias);

static struct tally_error *resolve_alias(const struct written *written, const char *name,
					 alias_finder *find, bool *found)
{
	CLEANUP(spread_free) struct spread spread = { written, written->list->events.count };

	array_for_each(pmu, &written->list->machine->pmus) {
		const struct pmu_alias *alias = NULL;

		if (!is_left_out(written->list, *pmu))
			TRY(find(*pmu, name, &alias));
		if (alias)
			TRY(spread_to(&spread, *pmu, alias));
	}
	return spread_finish(&spread, found);
}

/*
 * "calls" for soft/calls/. No modelled event gets here, as each has a generic name. A snapshot's
 * machine runs nothing, so has no software PMU to imply.
 */
static struct tally_error *resolve_soft_name(const struct written *written, const char *name,
					     bool *found)
{
	const struct pmu_alias *alias = NULL;
	struct pmu *soft;

	TRY(machine_soft_pmu(written->list->machine, &soft));
	if (!written->list->machine->snapshot)
		TRY(pmu_find_alias(soft, name, &alias));
	*found = alias;
	return alias ? add_on_pmu(written, soft, alias) : NULL;
}

/* Vendor tables come last, because loading them takes longer than all the rest. */
struct tally_error *resolve_named(const struct written *written, const char *name, bool *found)
{
	struct generic_event generic;
	uint64_t code;

	TRY(resolve_alias(written, name, pmu_find_alias, found));
	if (*found)
		return NULL;
	*found = true;
	if (generic_find(name, ANY_CASE, &generic))
		return resolve_generic(written, &generic);
	if (parse_raw_code(name, false, &code))
		return resolve_numbers(written, PERF_TYPE_RAW, code);
	TRY(resolve_soft_name(written, name, found));
	return *found ? NULL : resolve_alias(written, name, vendor_find_alias, found);
}

static struct tally_error *resolve_pmu(const struct written *written, bool *found)
{
	struct tally_machine *machine = written->list->machine;
	const char *name = written->syntax->first.text;
	struct pmu *pmu = machine_pmu_by_name(machine, name);

	if (!pmu && !strcasecmp(name, "soft"))
		TRY(machine_soft_pmu(machine, &pmu));
	*found = pmu;
	return pmu ? add_on_pmu(written, pmu, NULL) : resolve_pattern(written, found);
}

struct tally_error *resolve_word(const struct written *written)
{
	const struct event_syntax *syntax = written->syntax;
	const char *name = syntax->first.text;
	struct generic_event generic;
	bool found = false;
	uint64_t code;

	if (generic_find(name, EXACT_CASE, &generic))
		return resolve_generic(written, &generic);
	if (*name == 'r' && parse_raw_code(name, false, &code))
		return resolve_numbers(written, PERF_TYPE_RAW, code);
	if (syntax->has_terms)
		TRY(resolve_pmu(written, &found));
	if (!found)
		TRY(resolve_named(written, name, &found));
	if (found)
		return NULL;
	return syntax_blame(written->tree, &syntax->first,
			    suggest_event(written->list->machine, name, syntax->has_terms));
}
