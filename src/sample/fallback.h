/* Choosing events that this machine can sample. Every substitution leaves a warning in the list. */
#pragma once

#include "launch/choose.h"
#include "sample/plan.h"

struct sample_choice {
	enum source_mode mode;
	bool launched;    /* what is sampled is a command that tally starts */
	event_adder *add; /* NULL for the default event */
	void *context;
};

/*
 * As events_build(). Cycles give way to cpu-clock where there are none, and SOURCE_MODE_AUTO takes
 * the software PMU for branch stacks that the hardware lacks.
 */
MUST_CHECK struct tally_error *sample_events_build(struct tally_machine *machine,
						   const struct sample_choice *choice,
						   const struct sample_settings *settings,
						   struct tally_events **list);

/* Whether the kernel would sample this event, with branch stacks unless `branch_filter` is 0. */
bool kernel_can_sample(const struct tally_event *event, uint64_t branch_filter);
