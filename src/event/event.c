/* Questions about one event. */
#include "event/event.h"

#include <stdio.h>
#include <string.h>

enum {
	METRIC_CONFIG = 0x8000, /* with the metric's number in bits 8 to 10 */
	METRIC_NUMBER_BITS = 0x0700,
	EVENT_AND_UMASK_BITS = 0xffff,
	MEM_LOADS_AUX_CONFIG = 0x8203,
};

static size_t config_index(unsigned word)
{
	static const size_t offsets[CONFIG_WORDS] = {
		offsetof(struct perf_event_attr, config),
		offsetof(struct perf_event_attr, config1),
		offsetof(struct perf_event_attr, config2),
		ATTR_SIZE_WITH_CONFIG3 - sizeof(uint64_t),
	};

	return offsets[word] / sizeof(uint64_t);
}

uint64_t attr_config(const union event_attr *attr, unsigned word)
{
	return attr->words[config_index(word)];
}

void attr_set_config(union event_attr *attr, unsigned word, uint64_t value)
{
	attr->words[config_index(word)] = value;
	if (word == CONFIG_WORDS - 1 && value)
		attr->perf.size = MAX(attr->perf.size, ATTR_SIZE_WITH_CONFIG3);
}

bool event_is(const struct tally_event *event, uint32_t type, uint64_t config)
{
	bool may_name_pmu = type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;
	uint64_t mask = may_name_pmu ? PERF_HW_EVENT_MASK : UINT64_MAX;

	return event->source == SOURCE_KERNEL && event->attr.perf.type == type &&
	       (event->attr.perf.config & mask) == config;
}

bool event_is_clock(const struct tally_event *event)
{
	return event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK) ||
	       event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
}

static bool is_raw_on_pmu_with(const struct tally_event *event, const char *alias)
{
	return event->pmu && event->pmu->is_core && event->attr.perf.type == event->pmu->type &&
	       pmu_has_alias(event->pmu, alias);
}

bool event_is_slots(const struct tally_event *event)
{
	return event->attr.perf.config == SLOTS_CONFIG && is_raw_on_pmu_with(event, "slots");
}

bool event_is_topdown_metric(const struct tally_event *event)
{
	uint64_t code = event->attr.perf.config & EVENT_AND_UMASK_BITS;

	return (code & ~(uint64_t)METRIC_NUMBER_BITS) == METRIC_CONFIG &&
	       is_raw_on_pmu_with(event, "slots");
}

bool event_is_mem_loads_aux(const struct tally_event *event)
{
	return (event->attr.perf.config & EVENT_AND_UMASK_BITS) == MEM_LOADS_AUX_CONFIG &&
	       is_raw_on_pmu_with(event, "mem-loads-aux");
}

bool event_same_privilege(const struct tally_event *a, const struct tally_event *b)
{
	return a->attr.perf.exclude_user == b->attr.perf.exclude_user &&
	       a->attr.perf.exclude_kernel == b->attr.perf.exclude_kernel;
}

/* `rest` is the event's terms, a slash and modifiers. After a PMU's slash those take no colon. */
static void format_under_pmu(struct text *out, const char *pmu, const char *name, const char *rest)
{
	const char *slash = strrchr(rest, '/') ?: rest + strlen(rest);

	text_printf(out, "%s/%s%s%.*s/%s", pmu, name, slash == rest ? "" : ",", (int)(slash - rest),
		    rest, slash + strspn(slash, "/: "));
}

void event_format_with_pmu(const struct tally_event *event, struct text *out)
{
	const char *label = event->label, *pmu = event->pmu ? event->pmu->name : "tool";
	int head = (int)strcspn(label, "/:");
	const char *rest = label + head + (label[head] != '\0');
	char pattern[PMU_NAME_LIMIT];

	snprintf(pattern, sizeof(pattern), "%.*s", head, label);
	if (event->named)
		text_printf(out, "%s [%s]", label, pmu);
	else if (label[head] != '/')
		text_printf(out, "%s/%s/%s", pmu, pattern, rest);
	else if (event->pmu && pmu_matches(event->pmu, pattern))
		text_printf(out, "%s/%s", pmu, rest);
	else
		format_under_pmu(out, pmu, pattern, rest);
}

const char *tally_event_name(const struct tally_event *event)
{
	return event->label;
}

const char *tally_event_pmu(const struct tally_event *event)
{
	if (event->source == SOURCE_TOOL)
		return "tool";
	return event->pmu ? event->pmu->name : NULL;
}

size_t tally_event_leader(const struct tally_event *event)
{
	return event->leader;
}

double tally_event_scale(const struct tally_event *event)
{
	return event->scale;
}

const char *tally_event_unit(const struct tally_event *event)
{
	return event->unit;
}

struct tally_error *tally_event_attr(const struct tally_event *event, struct perf_event_attr *attr,
				     size_t size)
{
	const char *bytes = (const char *)&event->attr;

	if (event->source != SOURCE_KERNEL)
		return error_unsupported("'%s' is counted by tally, not by the kernel",
					 event->label);
	if (size < PERF_ATTR_SIZE_VER0 || size > UINT32_MAX)
		return error_input("%zu is not the size of a perf_event_attr", size);
	for (size_t i = size; i < sizeof(event->attr); i++)
		if (bytes[i])
			return error_with_remedy(
				error_unsupported("'%s' needs a larger perf_event_attr",
						  event->label),
				"pass %d bytes or more", ATTR_SIZE_WITH_CONFIG3);
	memset(attr, 0, size);
	memcpy(attr, bytes, MIN(size, sizeof(event->attr)));
	attr->size = (uint32_t)size;
	return NULL;
}
