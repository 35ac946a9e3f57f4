/* Firings times the period, against a plain count of the same run. */
#include <inttypes.h>

#include "sample/run.h"
#include "selftest/subject.h"

struct sampled_work {
	const char *what, *event;
	struct work work;
	uint64_t period; /* long enough that the kernel does not throttle it */
	double margin;   /* besides the period that is under way at the end */
};

static const struct sampled_work in_kernel = { "page faults, firings x period",
					       "page-faults:u",
					       { "pages", 20000 },
					       101 },
				 on_core = { "instructions, firings x period",
					     "instructions:u",
					     { "loop", HARDWARE_TURNS },
					     4000037,
					     0.01 },
				 emulated = { "instructions, firings x period",
					      "instructions:u",
					      { "loop", 2000000 },
					      4001,
					      0.01 };

static void pin(void *subject)
{
	subject_pin(subject);
}

/* The sampler keeps the number of samples itself. */
static struct tally_error *pass_over(void *context, const struct perf_event_header *record)
{
	(void)context, (void)record;
	return NULL;
}

static struct tally_error *sample(const struct selftest_subject *subject,
				  const struct sampled_work *known,
				  struct selftest_finding *finding)
{
	AUTO_EVENTS struct tally_events *events = NULL;
	AUTO_SAMPLER struct sampler *sampler = NULL;
	struct work_command command;
	struct true_count count;

	work_command_init(&command, subject, known->work);
	TRY(work_check_known(known->work));
	TRY(subject_events(subject, known->event, &events));
	TRY(sampler_open(&(struct sampler_options){ events,
						    { known->period },
						    command.argv,
						    .true_counts = true,
						    .prepare_child = pin,
						    .handler = pass_over,
						    .context = (void *)subject },
			 &sampler));
	TRY(sampler_run(sampler, NULL, NULL));
	TRY(work_check_ended(sampler_workload(sampler)));
	TRY(sampler_true_count(sampler, 0, &count));

	const struct sampled_event *event = sampler_plan(sampler)->events.items;

	if (event->throttles)
		return error_unsupported("the kernel throttled the samples");
	if (!count.value)
		return error_new(TALLY_ERROR_SYSTEM, "nothing was counted");
	finding->expected = (double)count.value;
	finding->measured = (double)((event->samples + event->lost) * known->period);
	finding->tolerance = (double)known->period + finding->expected * known->margin;
	finding->detail = arena_printf(&subject->test->arena, "%" PRIu64 " firings, 1 in %" PRIu64,
				       event->samples + event->lost, known->period);
	return finding->detail ? NULL : error_no_memory();
}

struct tally_error *check_sampling(const struct selftest_subject *subject)
{
	const struct sampled_work *known = subject->mode == SOURCE_MODE_SOFT ? &emulated
					   : subject->core                   ? &on_core
									     : &in_kernel;
	struct selftest_finding finding = { "sampling", .what = known->what };
	struct tally_error *error = sample(subject, known, &finding);

	return subject_record(subject, finding, error);
}
