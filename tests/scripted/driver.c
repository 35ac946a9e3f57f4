#include "driver.h"

#include <errno.h>

enum {
	STEP_NS = 1000000000,
	SLOTS = 0x400,
	MEM_LOADS = 0x01cd,
	MEM_LOADS_AUX = 0x8203,
};

struct scripted_event scripted_events[FD_LIMIT];
uint64_t scripted_affinity;

static bool is_generic(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

const struct scripted_pmu *driver_pmu_for(const struct perf_event_attr *attr)
{
	const struct script *script = script_get();
	const struct scripted_pmu *first_core = NULL;
	uint64_t type = is_generic(attr) ? attr->config >> PERF_PMU_TYPE_SHIFT : attr->type;

	for (const struct scripted_pmu *pmu = script->pmus; pmu < script->pmus + script->pmu_count;
	     pmu++) {
		if (pmu->type == (type ? type : PERF_TYPE_RAW))
			return pmu;
		if (pmu->is_core && !first_core)
			first_core = pmu;
	}
	return !type || type == PERF_TYPE_RAW ? first_core : NULL;
}

static bool is_slots(const struct scripted_event *event)
{
	return event->pmu->has_slots && !is_generic(&event->attr) && event->attr.config == SLOTS;
}

static bool is_metric(const struct scripted_event *event)
{
	return event->pmu->has_slots && !is_generic(&event->attr) &&
	       (event->attr.config & 0xf8ff) == 0x8000;
}

/* Topdown events have registers of their own. */
static unsigned counters_needed(const struct scripted_event *event)
{
	return !is_slots(event) && !is_metric(event);
}

static unsigned group_counters(int leader)
{
	unsigned needed = 0;

	for (int fd = 0; fd < FD_LIMIT; fd++)
		if (scripted_events[fd].pmu && scripted_events[fd].leader == leader)
			needed += counters_needed(&scripted_events[fd]);
	return needed;
}

static bool is_load_event(const struct scripted_event *event, uint64_t code)
{
	return event->pmu && event->pmu->has_loads_aux && !is_generic(&event->attr) &&
	       (event->attr.config & 0xffff) == code;
}

static bool lacks_loads_aux(const struct scripted_event *event, int group_fd)
{
	if (!is_load_event(event, MEM_LOADS) || !(event->attr.sample_type & PERF_SAMPLE_DATA_SRC))
		return false;
	for (int fd = 0; fd < FD_LIMIT; fd++)
		if (is_load_event(&scripted_events[fd], MEM_LOADS_AUX) &&
		    scripted_events[fd].leader == group_fd)
			return false;
	return true;
}

static int check_member(const struct scripted_event *event, int group_fd)
{
	const struct scripted_event *leader = &scripted_events[group_fd];

	if (leader->pmu != event->pmu || leader->leader != group_fd || leader->cpu != event->cpu ||
	    leader->pid != event->pid || event->attr.pinned || event->attr.exclusive)
		return EINVAL;
	if (is_slots(event) || (is_metric(event) && !is_slots(leader)))
		return EINVAL;
	if (is_metric(event) && (event->attr.sample_period || leader->attr.sample_period))
		return EINVAL;
	return group_counters(group_fd) + counters_needed(event) > event->pmu->counters ? EINVAL
											: 0;
}

int driver_check(const struct scripted_event *event, int group_fd)
{
	const struct scripted_pmu *pmu = event->pmu;
	const struct perf_event_attr *attr = &event->attr;

	if (pmu->refusal)
		return pmu->refusal;
	if (!pmu->is_core && (event->cpu < 0 || attr->exclude_user || attr->exclude_kernel))
		return EINVAL;
	if (event->cpu >= 64 || (event->cpu >= 0 && !(pmu->cpus >> event->cpu & 1)))
		return pmu->is_core ? ENOENT : EINVAL;
	if (is_generic(attr) && attr->config >> PERF_PMU_TYPE_SHIFT && !pmu->can_be_named)
		return ENOENT;
	if (attr->precise_ip && !attr->sample_period)
		return EINVAL;
	if (lacks_loads_aux(event, group_fd))
		return ENODATA;
	if (group_fd >= FD_LIMIT)
		return EBADF;
	if (group_fd >= 0)
		return check_member(event, group_fd);
	return is_metric(event) ? EINVAL : 0;
}

static bool competes(const struct scripted_event *a, const struct scripted_event *b)
{
	return a->pmu == b->pmu && a->cpu == b->cpu && a->pid == b->pid;
}

/* The share of its time that a group gets counters. Pinned groups go first, oldest first. */
static double share_of_counters(int leader)
{
	const struct scripted_event *own = &scripted_events[leader];
	int free = (int)(own->pmu->counters - own->pmu->held), wanted = 0, slots_groups = 0;

	for (int fd = 0; fd < FD_LIMIT; fd++) {
		const struct scripted_event *other = &scripted_events[fd];

		if (!competes(own, other) || other->leader != fd)
			continue;
		slots_groups += is_slots(other);
		if (!other->attr.pinned)
			wanted += (int)group_counters(fd);
		else if (!own->attr.pinned || other->serial < own->serial)
			free -= (int)group_counters(fd);
	}
	if ((int)group_counters(leader) > free)
		return 0;

	double share = own->attr.pinned || wanted <= free || !group_counters(leader)
			       ? 1
			       : (double)free / wanted;

	return is_slots(own) ? share / slots_groups : share;
}

static int64_t true_count(const struct scripted_event *event)
{
	const struct script *script = script_get();
	uint64_t config =
		event->attr.config & (is_generic(&event->attr) ? PERF_HW_EVENT_MASK : UINT64_MAX);

	for (const struct scripted_count *rule = script->counts;
	     rule < script->counts + script->count_count; rule++)
		if (rule->pmu == event->pmu->type && rule->type == event->attr.type &&
		    rule->config == config && rule->config1 == event->attr.config1)
			return rule
				->values[event->steps < rule->value_count ? event->steps
									  : rule->value_count - 1];
	return 0;
}

/* The share of its time that what an event counts is on that kind of core. */
static double presence_of(const struct scripted_event *event)
{
	if (event->cpu >= 0)
		return 1;
	if (!event->pid && scripted_affinity && !(scripted_affinity & ~event->pmu->cpus))
		return 1;
	return event->pmu->percent / 100.0;
}

static void step(struct scripted_event *event, double share)
{
	double presence = presence_of(event);

	if (presence > 0)
		event->value += (uint64_t)(int64_t)((long double)true_count(event) * share);
	event->time_enabled += STEP_NS;
	event->time_running += (uint64_t)(STEP_NS * presence * share);
	event->steps++;
}

static bool is_offline(const struct scripted_event *event)
{
	const struct script *script = script_get();

	return script->offline_after && event->cpu == script->offline_cpu &&
	       event->steps >= script->offline_after;
}

/* The kernel turns off the events of a CPU that goes offline, and takes their groups apart. */
static void advance_group(int leader, double share)
{
	struct scripted_event *first = &scripted_events[leader];
	bool offline = is_offline(first), due = first->enabled || first->step_due;

	first->step_due = false;
	for (int fd = 0; fd < FD_LIMIT; fd++) {
		struct scripted_event *event = &scripted_events[fd];

		if (!event->pmu || event->leader != leader)
			continue;
		if (offline)
			event->leader = fd;
		else if (due)
			step(event, share);
	}
}

/* Descriptors may be reused, so the order of joining is the serial numbers'. */
static size_t put_members(int leader, uint64_t *values)
{
	size_t count = 0;

	for (int fd = 0; fd < FD_LIMIT; fd++) {
		size_t older = 0;

		if (!scripted_events[fd].pmu || scripted_events[fd].leader != leader)
			continue;
		for (int other = 0; other < FD_LIMIT; other++)
			older += scripted_events[other].pmu &&
				 scripted_events[other].leader == leader &&
				 scripted_events[other].serial < scripted_events[fd].serial;
		values[older] = scripted_events[fd].value;
		count++;
	}
	return count;
}

ssize_t driver_read(int fd, uint64_t *words, size_t size)
{
	static uint64_t answer[3 + FD_LIMIT];
	const struct scripted_event *event = &scripted_events[fd];
	double share = share_of_counters(event->leader);
	size_t count = 1;

	if (!share && event->attr.pinned)
		return 0;
	advance_group(event->leader, share);
	answer[0] = event->value;
	if (event->attr.read_format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		answer[count++] = event->time_enabled;
	if (event->attr.read_format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		answer[count++] = event->time_running;
	if (event->attr.read_format & PERF_FORMAT_GROUP) {
		answer[0] = put_members(event->leader, answer + count);
		count += answer[0];
	}
	if (size < count * sizeof(*words)) {
		errno = ENOSPC;
		return -1;
	}
	for (size_t i = 0; i < count; i++)
		words[i] = answer[i];
	return (ssize_t)(count * sizeof(*words));
}
