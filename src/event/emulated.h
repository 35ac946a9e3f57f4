/* Which of perf's generic events the software PMU counts, and which of them it only models. */
#pragma once

#include "event/generic.h"
#include "soft/abi/event.h"

/* The software PMU's event for a generic one's numbers; false if it has none. */
bool emulated_find(uint32_t type, uint64_t config, enum soft_event *found);

/* The other way round; false for an event that only the software PMU has. */
bool emulated_generic(enum soft_event event, struct generic_event *found);

bool event_is_modelled(const struct tally_event *event);
bool events_have_modelled(const struct tally_events *list);

/* Whether it is the kernel's, and asking for the software PMU would have it modelled. */
bool event_could_be_modelled(const struct tally_event *event);
