/* Starting a sampler, and waiting while it runs. */
#include "sample/sampler_state.h"

enum {
	/* How long to sleep at most when the command's end would not wake the sleeper. */
	BLIND_WAIT_MS = 20
};

static bool samples_the_kernel(const struct sample_plan *plan)
{
	array_for_each(sampled, &plan->events)
		if (!sampled->attr.perf.exclude_kernel ||
		    (sampled->attr.perf.branch_sample_type & PERF_SAMPLE_BRANCH_KERNEL))
			return true;
	return false;
}

static struct tally_error *describe_tasks(struct sampler *sampler, const struct synthesizer *to)
{
	const struct sampler_options *options = &sampler->options;
	pid_t command = sampler->workload.pid, previous = 0;

	if (sampler->scope.cpus)
		return synthesize_all_processes(to);
	/* The kernel starts the events a little before it renames the process. */
	if (sampler->scope.from_exec)
		return sampler->soft ? NULL : synthesize_name(to, command, command, "tally-exec");
	array_for_each(task, options->tasks) {
		pid_t process = process_of_thread(*task);

		if (process != previous)
			TRY(synthesize_process(to, process));
		previous = process;
	}
	return NULL;
}

/* The counters run inside the sampling, so that the count never holds what could not be sampled. */
struct tally_error *sampler_enable(struct sampler *sampler, bool enable)
{
	if (!enable)
		TRY(twins_enable(&sampler->twins, false));
	TRY(channels_enable(&sampler->channels, enable));
	return enable ? twins_enable(&sampler->twins, true) : NULL;
}

static struct tally_error *attach(struct sampler *sampler)
{
	TRY(sampler_enable(sampler, true));
	if (!sampler->waits.event || sampler->waits.event->is_delayed)
		return NULL;

	uint64_t start = sampler_time_for_waits(sampler);

	array_for_each(tid, &sampler->scope.tids)
		TRY(waits_add_sleeper(&sampler->waits, *tid, start));
	return NULL;
}

struct tally_error *sampler_start(struct sampler *sampler)
{
	const struct synthesizer to = sampler_synthesizer(sampler, sampler->plan.tracker);

	if (sampler->options.kernel_maps && samples_the_kernel(&sampler->plan))
		TRY(synthesize_kernel(&to));
	/* In this order, a mapping is either in /proc already or reported by the kernel. */
	if (!sampler->scope.from_exec)
		TRY(attach(sampler));
	TRY(describe_tasks(sampler, &to));
	if (sampler->options.settings.delay_ns)
		sampler->delay_end_ns = monotonic_ns() + sampler->options.settings.delay_ns;
	sampler->is_delaying = sampler->delay_end_ns && !sampler->plan.translated;
	if (!sampler->options.argv)
		return NULL;
	return workload_start(&sampler->workload);
}

/* Ends the delay if it is over, or else keeps a sleep from outlasting it. */
static struct tally_error *heed_delay(struct sampler *sampler, unsigned *milliseconds)
{
	uint64_t now = monotonic_ns();

	if (now < sampler->delay_end_ns) {
		*milliseconds = (unsigned)MIN(*milliseconds,
					      howmany(sampler->delay_end_ns - now, NS_PER_MS));
		return NULL;
	}
	sampler->is_delaying = false;
	array_for_each(sampled, &sampler->plan.events)
		sampled->is_delayed = false;
	return channels_enable(&sampler->channels, true);
}

struct tally_error *sampler_wait(struct sampler *sampler, unsigned milliseconds)
{
	if (sampler_is_over(sampler))
		return NULL;
	if (sampler->is_delaying)
		TRY(heed_delay(sampler, &milliseconds));
	if (sampler->soft || (sampler->options.argv && !sampler->workload.pid))
		milliseconds = MIN(milliseconds, BLIND_WAIT_MS);
	if (!sampler->soft)
		return channels_wait(&sampler->channels, workload_fd(&sampler->workload),
				     milliseconds);
	soft_pmu_wait(sampler->soft, milliseconds);
	return NULL;
}

bool sampler_is_over(struct sampler *sampler)
{
	if (sampler->options.argv && workload_reap(&sampler->workload, false))
		return true;
	return !sampler->scope.from_exec && !sampler->channels.watched.count;
}

const struct sample_plan *sampler_plan(const struct sampler *sampler)
{
	return &sampler->plan;
}

struct workload *sampler_workload(struct sampler *sampler)
{
	return &sampler->workload;
}
