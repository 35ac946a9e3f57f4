#include <errno.h>

#include "count/choose.h"
#include "profile/tracker.h"
#include "trial/profile.h"

enum {
	DRAIN_EVERY_MS = 100
};

static struct tally_error *decode(const struct sampled_event *event, struct cursor bytes,
				  struct record *record)
{
	if (event && record_decode(&event->attr.perf, bytes, record))
		return NULL;
	return error_system(EPROTO, "the kernel gave a malformed record");
}

/* A sample's name depends on the mappings before it, which may be in another CPU's buffer. */
static struct tally_error *queue(void *context, const struct perf_event_header *bytes)
{
	struct sampled_profile *profile = context;
	const struct sampled_event *event = sampler_event_of(profile->sampler, bytes);
	struct record record = { 0 };

	TRY(decode(event, record_bytes(bytes), &record));
	return order_push(&profile->order, record.time, event, bytes, bytes->size);
}

static struct tally_error *add_sample(struct sampled_profile *profile, const struct record *record)
{
	const struct place *place;
	struct thread *thread;

	TRY(tracker_thread(profile->tracker, record->pid, record->tid, &thread));
	TRY(tracker_resolve(profile->tracker, thread, record_mode(record), record->sample.ip,
			    &place));
	profile->target.functions->samples++;
	return add_code(profile->target, place->symbol, place_dso_name(place),
			record->sample.period);
}

static struct tally_error *take_queued(struct sampled_profile *profile)
{
	struct record record = { 0 };

	for (const struct queued_record *next; (next = order_pop(&profile->order));) {
		TRY(decode(next->owner, record_bytes((const void *)next->bytes), &record));
		TRY(record.type == PERF_RECORD_SAMPLE ? add_sample(profile, &record)
						      : tracker_feed(profile->tracker, &record));
	}
	return NULL;
}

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
	streams_redirect(((struct sampled_profile *)context)->streams);
}

struct tally_error *sampled_profile_open(struct sampled_profile *profile,
					 struct tally_machine *machine, char *const argv[])
{
	TRY(events_build(machine, SOURCE_MODE_KERNEL, true, add_instructions, NULL,
			 &profile->events));
	TRY(symbolizer_open(NULL, &profile->symbolizer));
	TRY(tracker_open(&(struct tracker_options){ profile->symbolizer, .live = true },
			 &profile->tracker));
	return sampler_open(&(struct sampler_options){ .events = profile->events,
						       .settings.period = sample_period(),
						       .argv = argv,
						       .true_counts = true,
						       .prepare_child = prepare_child,
						       .handler = queue,
						       .context = profile },
			    &profile->sampler);
}

/* Samples that came late or were lost still give the shares, and the counter gives the whole. */
static struct tally_error *scale_to_true_count(struct sampled_profile *profile)
{
	struct function_counts *functions = profile->target.functions;
	double sampled = 0, counted = 0;
	struct true_count count;

	for (size_t i = 0; i < profile->events->events.count; i++) {
		TRY(sampler_true_count(profile->sampler, i, &count));
		counted += count.is_scaled ? 0 : (double)count.value;
	}
	if (!functions->samples) { /* too short a run: it stands as one sample, with no name */
		functions->samples = 1;
		return functions_add(functions, "[unknown]", (uint64_t)counted);
	}
	array_for_each(instructions, &functions->instructions)
		sampled += (double)*instructions;
	array_for_each(instructions, &functions->instructions)
		*instructions = (uint64_t)((double)*instructions * MAX(counted / sampled, 1));
	return NULL;
}

struct tally_error *sampled_profile_follow(struct sampled_profile *profile)
{
	while (!sampler_is_over(profile->sampler)) {
		TRY(sampler_wait(profile->sampler, DRAIN_EVERY_MS));
		TRY(sampler_drain(profile->sampler));
		order_end_round(&profile->order);
		TRY(take_queued(profile));
	}
	TRY(sampler_finish(profile->sampler));
	order_finish(&profile->order);
	TRY(take_queued(profile));
	return scale_to_true_count(profile);
}

void sampled_profile_close(struct sampled_profile *profile)
{
	order_free(&profile->order);
	sampler_close(profile->sampler);
	tracker_close(profile->tracker);
	symbolizer_close(profile->symbolizer);
	tally_events_free(profile->events);
}
