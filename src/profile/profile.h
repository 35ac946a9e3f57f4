/* Samples folded into their distinct stacks, which every view is made from. All zeroes is empty. */
#pragma once

#include "profile/chain.h"
#include "profile/frames.h"

struct weight {
	uint64_t samples, period;
};

static inline void weight_add(struct weight *sum, struct weight more)
{
	sum->samples += more.samples;
	sum->period += more.period;
}

static inline double weight_percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

/* Who was sampled. What the profile does not tell apart is zero. */
struct origin {
	const struct thread *thread;
	uint32_t event;
	int32_t cpu;
	uint32_t comm; /* a frame */
	uint32_t own;  /* the frame of the sample's own address */
};

struct stack {
	const struct origin *origin;
	/* Innermost first, never empty; and after the last, the command's. */
	const uint32_t *frames;
	size_t depth;
	struct weight weight;
};

struct profile {
	bool by_thread, by_cpu;
	struct frame_table frames;
	ARRAY(struct weight) events; /* by index; it ends at the last one with samples */
	bool has_chains;

	struct intern stacks;
	ARRAY(struct weight) weights;
	ARRAY(uint32_t) scratch;
	const char *last_comm;
	uint32_t last_comm_frame;
};

/* Fills in all of `origin` but its own frame, and adds `weight` to the event's total. */
MUST_CHECK struct tally_error *profile_count(struct profile *profile, size_t event,
					     const struct record *sample,
					     const struct thread *thread, struct weight weight,
					     struct origin *origin);

MUST_CHECK struct tally_error *profile_add_stack(struct profile *profile, struct origin origin,
						 const struct place *own, const call_chain *chain,
						 struct weight weight);

/* There are profile->weights.count of them. */
struct stack profile_stack(const struct profile *profile, size_t number);

static inline const struct frame *profile_frame(const struct profile *profile, uint32_t number)
{
	return &profile->frames.frames.items[number];
}

size_t profile_events_with_samples(const struct profile *profile);

void profile_free(struct profile *profile);
