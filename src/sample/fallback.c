#include "sample/fallback.h"

#include <errno.h>
#include <string.h>

#include "kernel/perf.h"
#include "soft/host/soft.h"

enum {
	PROBE_PERIOD = 1000000
};

static int probe_sampling(const struct tally_event *event, uint64_t branch_filter)
{
	struct tally_event sampling = *event;
	struct perf_event_attr *attr = &sampling.attr.perf;
	bool user_only;

	attr->freq = false;
	attr->sample_period = PROBE_PERIOD;
	attr->sample_type = branch_filter ? PERF_SAMPLE_BRANCH_STACK : PERF_SAMPLE_IP;
	attr->branch_sample_type = branch_filter;
	return perf_probe(&sampling, &user_only);
}

bool kernel_can_sample(const struct tally_event *event, uint64_t branch_filter)
{
	return !probe_sampling(event, branch_filter);
}

static bool is_cycles(const struct tally_event *event)
{
	return event_is(event, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
}

/* A refusal for want of rights is the user's to hear about, and another event would fare alike. */
static bool lacks_cycles(const struct tally_event *cycles)
{
	struct tally_event plain = *cycles;

	plain.attr.perf.precise_ip = 0;

	int code = probe_sampling(&plain, 0);

	return code == ENOENT || code == ENODEV || code == ENXIO || code == EOPNOTSUPP;
}

static struct tally_error *has_branch_record(struct tally_machine *machine, bool *has)
{
	AUTO_EVENTS struct tally_events *list = NULL;

	TRY(events_new(machine, &list));
	TRY(events_add(list, "cycles:u"));
	*has = kernel_can_sample(&list->events.items[0], PERF_SAMPLE_BRANCH_ANY);
	return NULL;
}

/* Makes `event` the one called `name`, and keeps its modifiers and terms. */
static struct tally_error *substitute(struct tally_events *list, struct tally_event *event,
				      const char *name)
{
	AUTO_EVENTS struct tally_events *parsed = NULL;

	TRY(events_new(list->machine, &parsed));
	parsed->prefer_soft = list->prefer_soft;
	TRY(events_add(parsed, name));

	const struct tally_event *other = &parsed->events.items[0];
	const char *modifiers = other->source == SOURCE_SOFT ? NULL : strrchr(event->label, ':');

	event->source = other->source;
	event->pmu = other->pmu;
	event->attr.perf.type = other->attr.perf.type;
	event->attr.perf.config = other->attr.perf.config;
	event->attr.perf.precise_ip = event->precise_max = false;
	event->changes = 0;
	if (event->named)
		return NULL;
	event->name = event->label = arena_printf(&list->arena, "%s%s", name, modifiers ?: "");
	return event->label ? NULL : error_no_memory();
}

static bool lacks_any_cycles(const struct tally_events *list)
{
	array_for_each(event, &list->events)
		if (is_cycles(event) && lacks_cycles(event))
			return true;
	return false;
}

static bool is_cycles_of_another_core(const struct tally_event *event,
				      const struct tally_event *other)
{
	return is_cycles(event) && event->pmu != other->pmu && event_same_privilege(event, other);
}

/* A hybrid CPU has cycles for each kind of core, but one substitute runs on them all. */
static struct tally_error *replace_cycles(struct tally_events *list, const char *name)
{
	struct tally_event replaced = { 0 };
	size_t kept = 0;

	array_for_each(event, &list->events) {
		if (replaced.pmu && is_cycles_of_another_core(event, &replaced))
			continue;
		if (is_cycles(event)) {
			replaced = *event;
			TRY(substitute(list, event, name));
		}
		list->events.items[kept++] = *event;
	}
	list->events.count = kept;
	return NULL;
}

static bool has_cycles(const struct tally_events *list)
{
	array_for_each(event, &list->events)
		if (is_cycles(event))
			return true;
	return false;
}

/*
 * Regrouping parts software PMUs from each other, as perf does, though the kernel takes any mix.
 * A group that is read as a whole has to stay whole, so its members pass for the leader's kind.
 */
static void hold_read_groups_together(struct tally_events *list)
{
	const struct tally_event *leader = NULL;

	array_for_each(event, &list->events) {
		if (!leader || leader->group != event->group)
			leader = event;
		if (leader->sample_read && leader->pmu && pmu_is_software(leader->pmu) &&
		    event->pmu && pmu_is_software(event->pmu))
			event->pmu = leader->pmu;
	}
}

struct building {
	const struct sample_choice *choice;
	bool soft, branches;
};

/* Whether cycles were named, and the software PMU could have sampled them. */
static bool may_model(const struct sample_choice *choice)
{
	return choice->add && choice->launched && !error_discard(soft_pmu_available());
}

static struct tally_error *add_events(void *context, struct tally_events *list)
{
	const struct building *building = context;
	/* Windows of taken branches weigh every branch alike only if taken branches start them. */
	const char *soft_event = building->branches ? "soft/taken-branches/" : "instructions";

	if (building->choice->add)
		TRY(building->choice->add(building->choice->context, list));
	else
		TRY(events_add(list, building->soft ? soft_event : "cycles"));
	if (building->soft && has_cycles(list)) {
		TRY(events_warn(list, "the software PMU has no cycles: falling back to %s%s",
				soft_event, list->use_models ? "" : "; --soft models them"));
		TRY(replace_cycles(list, soft_event));
	} else if (!building->branches && lacks_any_cycles(list)) {
		TRY(events_warn(list,
				"this machine cannot sample cycles: falling back to cpu-clock%s",
				may_model(building->choice) ? "; --soft models them" : ""));
		TRY(replace_cycles(list, "cpu-clock"));
	}
	hold_read_groups_together(list);
	return NULL;
}

struct tally_error *sample_events_build(struct tally_machine *machine,
					const struct sample_choice *choice,
					const struct sample_settings *settings,
					struct tally_events **list)
{
	struct building building = { .choice = choice, .branches = settings->branch_filter };
	bool has_hardware = true;

	if (choice->mode == SOURCE_MODE_AUTO && choice->launched && building.branches &&
	    !error_discard(soft_pmu_available()))
		TRY(has_branch_record(machine, &has_hardware));
	else if (choice->mode == SOURCE_MODE_AUTO && choice->launched && !choice->add)
		has_hardware = !only_soft_can_count();
	building.soft = choice->mode == SOURCE_MODE_SOFT || !has_hardware;
	return events_build(machine, has_hardware ? choice->mode : SOURCE_MODE_STAND_IN,
			    choice->launched, add_events, &building, list);
}
