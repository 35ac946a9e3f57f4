/* A run for the functions alone, which are estimated from samples where they cannot be counted. */
#include "measure/runs.h"
#include "profile/function_fold.h"
#include "sample/run.h"

struct sampled_run {
	struct trial *trial;
	struct tally_events *events;
	struct sampler *sampler;
	struct feed feed;
	struct profile profile;
};

static struct tally_error *add_instructions(void *unused, struct tally_events *list)
{
	(void)unused;
	return events_add(list, "instructions:u");
}

/*
 * The shortest that the kernel will not throttle, since throttled instructions go unseen. A
 * frequency would start from a period of 1, and be throttled at once.
 */
static uint64_t sample_period(void)
{
	const uint64_t most_instructions_a_second = UINT64_C(20000000000);

	return most_instructions_a_second / MAX(highest_sample_rate(), 1) | 1;
}

static void prepare_child(void *context)
{
	streams_redirect(&((struct sampled_run *)context)->trial->streams);
}

static struct tally_error *take_record(void *context, const struct perf_event_header *record)
{
	struct sampled_run *run = context;

	return feed_push_sampled(&run->feed, run->sampler, record);
}

static struct tally_error *end_round(void *context)
{
	struct sampled_run *run = context;

	if (!sampler_is_over(run->sampler))
		stragglers_tend(&run->trial->stragglers, sampler_workload(run->sampler));
	feed_end_round(&run->feed);
	return profile_fold(&run->profile, &run->feed);
}

static struct tally_error *open_run(struct sampled_run *run, char *const argv[])
{
	TRY(events_build(run->trial->events->machine, SOURCE_MODE_KERNEL, true, add_instructions,
			 NULL, &run->events));
	TRY(feed_open_live(&run->feed, NULL));
	return sampler_open(&(struct sampler_options){ .events = run->events,
						       .settings.period = sample_period(),
						       .argv = argv,
						       .true_counts = true,
						       .whole_tree = true,
						       .on_interrupt = INTERRUPT_KILL,
						       .prepare_child = prepare_child,
						       .handler = take_record,
						       .context = run },
			    &run->sampler);
}

static struct tally_error *follow(struct sampled_run *run)
{
	const struct sampler_hooks hooks = { .drained = end_round, .context = run };
	struct sampler_ending ending;
	struct tally_error *error = sampler_run(run->sampler, &hooks, &ending);

	if (ending.cannot_run)
		run->trial->start_failure = ending.exit_status;
	TRY(error);
	TRY(run_check_ending(run->trial, sampler_workload(run->sampler)));
	feed_finish(&run->feed);
	return profile_fold(&run->profile, &run->feed);
}

/* It includes what samples that came late, or were lost, would have stood for. */
static struct tally_error *read_total(struct sampled_run *run, uint64_t *total)
{
	struct true_count count;

	*total = 0;
	for (size_t i = 0; i < run->events->events.count; i++) {
		TRY(sampler_true_count(run->sampler, i, &count));
		*total += count.is_scaled ? 0 : count.value;
	}
	return NULL;
}

static void close_run(struct sampled_run *run)
{
	sampler_close(run->sampler);
	profile_free(&run->profile);
	feed_close(&run->feed);
	tally_events_free(run->events);
}

struct tally_error *trial_profile(struct trial *trial, char *const argv[],
				  struct breakdown *functions)
{
	if (trial->may_translate)
		return trial_run_translated(trial, argv, NULL, functions);

	CLEANUP(close_run) struct sampled_run run = { trial, .profile = FUNCTION_PROFILE };
	uint64_t total;

	TRY(run_prepare(trial));
	TRY(open_run(&run, argv));
	TRY(follow(&run));
	TRY(read_total(&run, &total));
	return function_counts_estimate(&functions->instructions, argv[0], &run.profile, total);
}
