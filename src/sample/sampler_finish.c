/* The end of a run: the last records, and the counts and losses that no record has told of. */
#include "sample/sampler_state.h"

/*
 * The kernel reports a full buffer with the next record that fits, and after the last none comes.
 * Some kernels also count losses for which they write no record at all.
 */
static struct tally_error *report_last_losses(struct sampler *sampler)
{
	uint64_t lost = 0;
	size_t worst = 0;

	channels_read_losses(&sampler->channels);
	for (size_t i = 0; i < sampler->plan.events.count; i++) {
		lost += sampler->plan.events.items[i].lost;
		if (sampler->plan.events.items[i].lost > sampler->plan.events.items[worst].lost)
			worst = i;
	}
	if (lost <= sampler->reported_lost)
		return NULL;

	const struct synthesizer to = sampler_synthesizer(sampler, worst);

	lost -= sampler->reported_lost;
	sampler->reported_lost += lost;
	return synthesize_loss(
		&to, sampler_has_overflowed(sampler) ? PERF_RECORD_LOST : PERF_RECORD_LOST_SAMPLES,
		lost);
}

/* Those that the kernel has not reported. */
static struct tally_error *report_thread_counts(struct sampler *sampler, size_t event)
{
	const struct sampled_event *sampled = &sampler->plan.events.items[event];
	const struct synthesizer to = sampler_synthesizer(sampler, event);
	const struct soft_thread *threads;
	pid_t pid = sampler->scope.tids.items[0], tid = pid;
	uint64_t total;
	size_t count;

	if (sampled->event->source == SOURCE_SOFT) {
		TRY(soft_pmu_read(sampler->soft, &threads, &count));
		for (size_t i = 0; i < count; i++)
			TRY(synthesize_count(&to, threads[i].pid, threads[i].tid,
					     threads[i].counts[sampled->attr.perf.config]));
		return NULL;
	}
	TRY(uncounted_note(&sampler->uncounted, pid, tid, false));
	if (!sampler->scope.from_exec || !uncounted_find(&sampler->uncounted, &pid, &tid) ||
	    sampler_partial_reason(sampler) || sampler_has_overflowed(sampler))
		return NULL;
	TRY(channels_read_total(&sampler->channels, event, &total));
	return synthesize_count(&to, pid, tid, total - MIN(total, sampled->counted_by_threads));
}

struct tally_error *sampler_finish(struct sampler *sampler)
{
	uint64_t end = sampler_time_for_waits(sampler);

	TRY(sampler_enable(sampler, false));
	TRY(sampler_drain(sampler));
	TRY(shedding_end_round(&sampler->shedding, sampler_has_overflowed(sampler)));
	for (size_t i = 0; i < sampler->plan.events.count; i++)
		if (sampler->plan.events.items[i].attr.perf.inherit_stat)
			TRY(report_thread_counts(sampler, i));

	uint64_t placed_losses = sampler->reported_lost;

	TRY(report_last_losses(sampler));

	/* What did not fit at the last may have been the end of a wait. */
	bool is_in_doubt =
		sampler->reported_lost > placed_losses && sampler_has_overflowed(sampler);

	return waits_finish(&sampler->waits, is_in_doubt ? 0 : end);
}

struct tally_error *sampler_true_count(struct sampler *sampler, size_t event,
				       struct true_count *count)
{
	const struct sampled_event *sampled = &sampler->plan.events.items[event];
	const struct soft_thread *threads;
	size_t thread_count;

	if (sampled->event->source == SOURCE_KERNEL)
		return twins_read(&sampler->twins, &sampler->plan, event, count);
	TRY(soft_pmu_read(sampler->soft, &threads, &thread_count));
	*count = (struct true_count){ 0 };
	for (size_t i = 0; i < thread_count; i++)
		count->value += threads[i].counts[sampled->attr.perf.config];
	return NULL;
}

const char *sampler_partial_reason(struct sampler *sampler)
{
	if (sampler->missed_children)
		return "before Linux 6.12, events with :S do not follow new threads and processes";
	if (sampler->shedding.happened)
		return SHEDDING_REASON;
	if (!sampler->scope.from_exec || sampler->options.settings.no_inherit)
		return NULL;
	return workload_partial_reason(&sampler->workload);
}
