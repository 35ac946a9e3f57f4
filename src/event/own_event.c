#include "event/own_event.h"

#include <stdio.h>

#include "event/generic.h"

/*
 * What Arm's architecture calls the events, and Apple's driver. The first that a PMU has is taken.
 */
static const struct {
	const char *generic, *own;
} equals[] = {
	{ "cycles", "cpu_cycles" },
	{ "cycles", "cycles" },
	{ "instructions", "inst_retired" },
	{ "instructions", "instructions" },
	{ "branches", "br_retired" },
	{ "branches", "pc_write_retired" },
	{ "branch-misses", "br_mis_pred_retired" },
	{ "branch-misses", "br_mis_pred" },
	{ "cache-references", "l1d_cache" },
	{ "cache-misses", "l1d_cache_refill" },
	{ "bus-cycles", "bus_cycles" },
	{ "stalled-cycles-frontend", "stall_frontend" },
	{ "stalled-cycles-backend", "stall_backend" },
	{ "L1-dcache-loads", "l1d_cache" },
	{ "L1-dcache-load-misses", "l1d_cache_refill" },
	{ "L1-icache-loads", "l1i_cache" },
	{ "L1-icache-load-misses", "l1i_cache_refill" },
	{ "LLC-loads", "ll_cache_rd" },
	{ "LLC-load-misses", "ll_cache_miss_rd" },
	{ "dTLB-loads", "l1d_tlb" },
	{ "dTLB-load-misses", "l1d_tlb_refill" },
	{ "iTLB-loads", "l1i_tlb" },
	{ "iTLB-load-misses", "l1i_tlb_refill" },
	{ "branch-loads", "br_pred" },
	{ "branch-load-misses", "br_mis_pred" },
};

static bool encode_as(const struct pmu *pmu, const char *alias, union event_attr *attr)
{
	AUTO_EVENTS struct tally_events *list = NULL;
	char text[2 * PMU_NAME_LIMIT];

	snprintf(text, sizeof(text), "%s/%s/", pmu->name, alias);
	if (error_discard(tally_events_parse(text, pmu->machine, &list)))
		return false;
	attr->perf.type = list->events.items[0].attr.perf.type;
	attr->perf.config = list->events.items[0].attr.perf.config;
	return true;
}

bool attr_to_own_event(const struct tally_event *event, union event_attr *attr)
{
	struct generic_event generic;

	if (!event->pmu || !(attr->perf.config >> PERF_PMU_TYPE_SHIFT))
		return false;
	for (size_t i = 0; i < COUNT_OF(equals); i++)
		if (generic_find(equals[i].generic, EXACT_CASE, &generic) &&
		    event_is(event, generic.type, generic.config) &&
		    pmu_has_alias(event->pmu, equals[i].own))
			return encode_as(event->pmu, equals[i].own, attr);
	return false;
}
