/* Whether instructions and branches come from the kernel or from the software PMU. */
#pragma once

#include "event/event.h"

enum source_mode {
	SOURCE_MODE_AUTO,
	SOURCE_MODE_KERNEL,
	SOURCE_MODE_SOFT
};

/* Adds all of a command's events to an empty list. It may be called twice. */
typedef struct tally_error *event_adder(void *context, struct tally_events *list);

/*
 * Builds and regroups a list. SOURCE_MODE_AUTO takes the software PMU if the events are for a
 * `launched` command and the kernel cannot count the instructions or branches among them.
 */
MUST_CHECK struct tally_error *events_build(struct tally_machine *machine, enum source_mode mode,
					    bool launched, event_adder *add, void *context,
					    struct tally_events **list);

/* Whether any event of the list comes from `source`. */
bool events_use(const struct tally_events *list, enum event_source source);
