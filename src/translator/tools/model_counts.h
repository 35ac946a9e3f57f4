/* Passing what a thread's model finds on to its counters, to a profile, and to the sampler. */
#pragma once

#include "translator/core/replay.h"
#include "translator/tools/sample.h"

/* A model's context. */
struct model_counts {
	struct thread *thread;
	struct sample state; /* the program's, just after the piece that is being run */
	uint64_t published[MODEL_EVENT_COUNT];
	uint64_t unsampled[MODEL_EVENT_COUNT]; /* grains that the sampler has not heard of */
	uint64_t distances[MODEL_EVENT_COUNT]; /* how many of those make a sample due */
};

/* A bit for each enum model_event that tally asks for. */
unsigned model_events_wanted(void);

/* Likewise, if its samples show the program's state, such as the stack, and not only an address. */
unsigned model_events_with_state(void);

/* Returns the listener that the models need, or NULL. */
const struct model_listener *model_counts_start(void);

/* What a routine is to do for that listener. */
struct routine_report model_counts_report(const struct unit *unit);

/* After a piece has been run. */
void model_counts_publish(const struct model *model);

/* How many words the next piece may have, if it is to end where a sample is due. */
uint64_t model_counts_headroom(const struct model_counts *counts);
