/* What the files that implement sampler.h share. */
#pragma once

#include "base/clock.h"
#include "kernel/shedding.h"
#include "sample/running_totals.h"
#include "sample/sampler.h"
#include "sample/synthesize.h"
#include "sample/uncounted.h"
#include "sample/waits.h"
#include "soft/host/sampling.h"

struct sampler {
	struct sampler_options options;
	struct sample_plan plan;
	struct sample_scope scope;
	struct workload workload;
	struct soft_pmu *soft;
	struct channels channels;
	twin_list twins;

	struct intern ids;
	ARRAY(struct sampled_event *) id_owners;
	struct running_totals totals;
	struct shedding shedding;
	struct waits waits;
	struct uncounted uncounted;
	uint64_t delay_end_ns; /* or 0 */
	bool is_delaying;      /* the kernel's events wait to be enabled */
	uint64_t reported_lost;
	bool missed_children, has_overflowed;
	_Alignas(uint64_t) uint8_t edited[RECORD_SIZE_LIMIT];
};

static inline struct synthesizer sampler_synthesizer(struct sampler *sampler, size_t event)
{
	const struct sampled_event *sampled = &sampler->plan.events.items[event];

	return (struct synthesizer){ &sampled->attr.perf, sampled->ids.items[0],
				     sampler->options.handler, sampler->options.context };
}

/* On the clock of the records; 0 without off-CPU time. */
static inline uint64_t sampler_time_for_waits(const struct sampler *sampler)
{
	struct timespec now = { 0 };

	if (sampler->waits.event)
		clock_gettime(sampler->waits.event->attr.perf.clockid, &now);
	return timespec_ns(now);
}
