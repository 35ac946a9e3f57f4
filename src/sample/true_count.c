#include "sample/true_count.h"

#include <sys/ioctl.h>

#include "kernel/refusal.h"

static struct tally_error *open_twin(twin_list *twins, const struct sample_plan *plan, size_t index,
				     struct perf_scope place)
{
	const struct sampled_event *sampled = &plan->events.items[index];
	union event_attr attr = sampled->event->attr;
	bool user_only;

	attr.perf.freq = false;
	attr.perf.precise_ip = 0;
	attr.perf.sample_period = attr.perf.branch_sample_type = 0;
	attr.perf.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.perf.disabled = true;
	attr.perf.enable_on_exec = sampled->attr.perf.enable_on_exec;
	attr.perf.inherit = sampled->attr.perf.inherit;
	TRY(array_reserve(twins, twins->count + 1));

	int fd = perf_open_event(sampled->event, &attr, place, -1, &user_only);

	if (fd >= 0)
		twins->items[twins->count++] = (struct twin){ fd, index };
	else if (fd != -ESRCH)
		return error_with_context(perf_refusal(sampled->event, place, -fd),
					  "cannot count '%s'", sampled->name);
	return NULL;
}

struct tally_error *twins_open(twin_list *twins, const struct sample_plan *plan,
			       const struct sample_scope *scope)
{
	for (size_t i = 0; i < plan->events.count; i++) {
		const struct tally_event *event = plan->events.items[i].event;

		if (event->source != SOURCE_KERNEL)
			continue;
		array_for_each(tid, &scope->tids)
			TRY(open_twin(twins, plan, i, (struct perf_scope){ *tid, -1 }));
		if (!scope->cpus)
			continue;
		array_for_each(cpu, scope->cpus)
			if (!event->pmu || !event->pmu->cpus.count ||
			    cpuset_has(&event->pmu->cpus, *cpu))
				TRY(open_twin(twins, plan, i, (struct perf_scope){ -1, *cpu }));
	}
	return NULL;
}

struct tally_error *twins_enable(const twin_list *twins, bool enable)
{
	array_for_each(twin, twins)
		if (ioctl(twin->fd, enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0))
			return error_system(errno, "cannot %s a counter",
					    enable ? "start" : "stop");
	return NULL;
}

struct tally_error *twins_read(const twin_list *twins, const struct sample_plan *plan, size_t event,
			       struct true_count *count)
{
	const struct sampled_event *sampled = &plan->events.items[event];
	/* One kind of core does not count while the task is on another, and misses nothing. */
	bool may_scale = !sampled->event->pmu || !pmu_is_hybrid(sampled->event->pmu);

	*count = (struct true_count){ 0 };
	array_for_each(twin, twins) {
		struct {
			uint64_t value, enabled, running;
		} raw;

		if (twin->event != event)
			continue;
		if (read(twin->fd, &raw, sizeof(raw)) != sizeof(raw))
			return error_system(errno, "cannot read the count of '%s'", sampled->name);
		if (may_scale && raw.running < raw.enabled) {
			count->is_scaled = true;
			raw.value = (uint64_t)((long double)raw.value * raw.enabled /
					       MAX(raw.running, 1));
		}
		count->value += raw.value;
	}
	return NULL;
}

void twins_close(twin_list *twins)
{
	array_for_each(twin, twins)
		close(twin->fd);
	array_free(twins);
}
