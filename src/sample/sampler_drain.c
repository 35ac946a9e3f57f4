/* The way of each record from a buffer to the handler: what is noted, mended or held back. */
#include <errno.h>

#include "sample/sampler_state.h"

struct sampled_event *sampler_event_of(const struct sampler *sampler,
				       const struct perf_event_header *record)
{
	struct sampled_event *first = sampler->plan.events.items;
	size_t number;

	if (sampler->plan.events.count == 1)
		return first;

	uint64_t id = record_peek_id(&first->attr.perf, record_bytes(record));

	return intern_find(&sampler->ids, &id, sizeof(id), &number)
		       ? sampler->id_owners.items[number]
		       : first;
}

/* The kernel sees a translated command run in the code cache, which means nothing to the user. */
static bool is_in_code_cache(const struct sampler *sampler, const struct sampled_event *sampled,
			     const struct perf_event_header *record)
{
	return sampler->plan.translated && sampled->event->source == SOURCE_KERNEL &&
	       (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
}

/* The software PMU samples from the start, on the clock of the delay. */
static bool is_too_early(const struct sampler *sampler, const struct sampled_event *sampled,
			 const struct perf_event_header *record)
{
	struct record sample;

	return sampler->delay_end_ns && sampler->plan.translated &&
	       record_decode(&sampled->attr.perf, record_bytes(record), &sample) &&
	       sample.time < sampler->delay_end_ns;
}

static struct tally_error *deliver_sample(struct sampler *sampler, struct sampled_event *sampled,
					  const struct perf_event_header *record)
{
	const struct perf_event_attr *attr = &sampled->attr.perf;
	bool hides_ip = is_in_code_cache(sampler, sampled, record);
	bool sums_threads = attr->inherit && (attr->sample_type & PERF_SAMPLE_READ);
	struct record sample;

	if (is_too_early(sampler, sampled, record))
		return NULL;
	sampled->samples++;
	if (!hides_ip && !sums_threads)
		return sampler->options.handler(sampler->options.context, record);
	record = memcpy(sampler->edited, record, record->size);
	if (!record_decode(attr, record_bytes(record), &sample))
		return error_system(EPROTO, "a sample of '%s' is malformed", sampled->name);
	if (sums_threads)
		TRY(running_totals_apply(&sampler->totals, &sample, sampler->edited));
	/* Several events are open, so the header and an identifier come before the address. */
	if (hides_ip)
		memset(sampler->edited + sizeof(*record) + sizeof(uint64_t), 0, sizeof(uint64_t));
	return sampler->options.handler(sampler->options.context, record);
}

/*
 * Once one event has asked for build ids in mappings, Linux 6.1 marks every later event's record as
 * holding one, though it does not. So tally never asks, and takes another profiler's mark off.
 */
static const struct perf_event_header *without_stray_mark(struct sampler *sampler,
							  const struct perf_event_header *mapping)
{
	struct perf_event_header *copy = memcpy(sampler->edited, mapping, mapping->size);

	copy->misc &= (uint16_t)~PERF_RECORD_MISC_MMAP_BUILD_ID;
	return copy;
}

static bool was_denied_inheritance(const struct sampler *sampler)
{
	if (sampler->scope.cpus || sampler->options.settings.no_inherit)
		return false;
	array_for_each(sampled, &sampler->plan.events)
		if (!sampled->attr.perf.inherit && sampled->event->inherit != CHOICE_NO)
			return true;
	return false;
}

static struct tally_error *deliver(void *context, const struct perf_event_header *record)
{
	struct sampler *sampler = context;
	struct sampled_event *sampled = sampler_event_of(sampler, record);
	struct record loss;

	if (record->type == PERF_RECORD_SAMPLE)
		return deliver_sample(sampler, sampled, record);
	if (record->type == PERF_RECORD_MMAP2)
		record = without_stray_mark(sampler, record);
	if (record->type == PERF_RECORD_LOST)
		sampler->has_overflowed = true;
	if (record->type == PERF_RECORD_THROTTLE)
		sampled->throttles++;
	if (record->type == PERF_RECORD_READ) /* the value follows the header and the ids */
		sampled->counted_by_threads += ((const uint64_t *)record)[2];
	if (record->type == PERF_RECORD_FORK)
		sampler->missed_children = was_denied_inheritance(sampler);
	if ((record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES) &&
	    record_decode(&sampled->attr.perf, record_bytes(record), &loss)) {
		sampled->lost += loss.lost;
		sampler->reported_lost += loss.lost;
	}
	return sampler->options.handler(sampler->options.context, record);
}

/* A whole CPU's events stay, whatever runs there. */
static struct tally_error *deliver_from_kernel(void *context,
					       const struct perf_event_header *record)
{
	struct sampler *sampler = context;
	struct record decoded;
	bool is_taken = false;

	if (sampler->waits.event)
		TRY(waits_offer(&sampler->waits, sampler_event_of(sampler, record), record,
				&is_taken));
	if (is_taken)
		return NULL;
	if (record->type != PERF_RECORD_SAMPLE && !sampler->scope.cpus &&
	    record_decode(&sampler_event_of(sampler, record)->attr.perf, record_bytes(record),
			  &decoded)) {
		TRY(shedding_add(&sampler->shedding, &decoded));
		if (sampler->options.settings.thread_counts &&
		    !sampler->options.settings.no_inherit)
			TRY(uncounted_follow(&sampler->uncounted, &decoded));
	}
	return deliver(sampler, record);
}

static struct tally_error *deliver_soft(void *sampler, uint64_t id,
					const struct perf_event_header *record)
{
	(void)id;
	return deliver(sampler, record);
}

struct tally_error *sampler_drain(struct sampler *sampler)
{
	if (sampler->soft)
		TRY(soft_pmu_drain(sampler->soft, deliver_soft, sampler));
	TRY(channels_drain(&sampler->channels, deliver_from_kernel, sampler));
	TRY(waits_end_round(&sampler->waits));
	return shedding_end_round(&sampler->shedding, sampler_has_overflowed(sampler));
}

bool sampler_has_overflowed(const struct sampler *sampler)
{
	array_for_each(cpu, &sampler->channels.rings)
		if (cpu->ring.has_filled)
			return true;
	return sampler->has_overflowed;
}
