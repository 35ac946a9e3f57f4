#include "event/emulated.h"

#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define CACHE(cache, operation, result)                                       \
	PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache |                     \
				    PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
				    PERF_COUNT_HW_CACHE_RESULT_##result << 16

static const struct {
	enum soft_event soft;
	uint32_t type;
	uint64_t config;
} equals[] = {
	{ SOFT_INSTRUCTIONS, HARDWARE(INSTRUCTIONS) },
	{ SOFT_BRANCHES, HARDWARE(BRANCH_INSTRUCTIONS) },
	{ SOFT_CYCLES, HARDWARE(CPU_CYCLES) },
	{ SOFT_BRANCH_MISSES, HARDWARE(BRANCH_MISSES) },
	{ SOFT_CACHE_REFERENCES, HARDWARE(CACHE_REFERENCES) },
	{ SOFT_CACHE_MISSES, HARDWARE(CACHE_MISSES) },
	{ SOFT_L1D_LOADS, CACHE(L1D, READ, ACCESS) },
	{ SOFT_L1D_LOAD_MISSES, CACHE(L1D, READ, MISS) },
	{ SOFT_L1D_STORES, CACHE(L1D, WRITE, ACCESS) },
	{ SOFT_L1D_STORE_MISSES, CACHE(L1D, WRITE, MISS) },
	{ SOFT_L1I_MISSES, CACHE(L1I, READ, MISS) },
	{ SOFT_LLC_LOADS, CACHE(LL, READ, ACCESS) },
	{ SOFT_LLC_LOAD_MISSES, CACHE(LL, READ, MISS) },
	{ SOFT_LLC_STORES, CACHE(LL, WRITE, ACCESS) },
	{ SOFT_LLC_STORE_MISSES, CACHE(LL, WRITE, MISS) },
	{ SOFT_DTLB_LOAD_MISSES, CACHE(DTLB, READ, MISS) },
};

bool emulated_find(uint32_t type, uint64_t config, enum soft_event *found)
{
	for (size_t i = 0; i < COUNT_OF(equals); i++) {
		if (equals[i].type == type && equals[i].config == config) {
			*found = equals[i].soft;
			return true;
		}
	}
	return false;
}

bool emulated_generic(enum soft_event event, struct generic_event *found)
{
	for (size_t i = 0; i < COUNT_OF(equals); i++) {
		if (equals[i].soft == event) {
			*found = (struct generic_event){ SOURCE_KERNEL, equals[i].type,
							 equals[i].config };
			return true;
		}
	}
	return false;
}

bool event_is_modelled(const struct tally_event *event)
{
	return event->source == SOURCE_SOFT && soft_event_is_modelled(event->attr.perf.config);
}

bool events_have_modelled(const struct tally_events *list)
{
	array_for_each(event, &list->events)
		if (event_is_modelled(event))
			return true;
	return false;
}

bool event_could_be_modelled(const struct tally_event *event)
{
	const struct perf_event_attr *attr = &event->attr.perf;
	enum soft_event soft;

	return event->source == SOURCE_KERNEL && !attr->exclude_user &&
	       emulated_find(attr->type, attr->config & PERF_HW_EVENT_MASK, &soft) &&
	       soft_event_is_modelled(soft);
}
