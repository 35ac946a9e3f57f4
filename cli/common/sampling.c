#include "common/sampling.h"

#include <inttypes.h>

#include "common/message.h"

int sampling_exit_status(struct tally_error *error, const struct sampler_ending *ending)
{
	int own = report_error(error);

	return own && !ending->cannot_run ? own : ending->exit_status;
}

void note_sampling_gaps(struct sampler *sampler, const char *remedy)
{
	const char *partial = sampler_partial_reason(sampler);

	array_for_each(event, &sampler_plan(sampler)->events) {
		if (event->lost && !sampler_has_overflowed(sampler))
			note("warning: the kernel says that %s lost %" PRIu64
			     " samples, though its "
			     "buffer had room",
			     event->name, event->lost);
		else if (event->lost)
			note("warning: %s lost %" PRIu64 " samples to a full buffer; %s",
			     event->name, event->lost, remedy);
		if (event->throttles)
			note("warning: the kernel throttled %s %" PRIu64 " times, and took no "
			     "samples meanwhile; sample less often",
			     event->name, event->throttles);
	}
	if (partial)
		note("warning: the samples are partial: %s", partial);
}
