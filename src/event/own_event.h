/* A core PMU's own code for a generic event, for kernels that cannot be told which PMU is meant. */
#pragma once

#include "event/event.h"

/*
 * If `attr`, the caller's copy of the event's, is generic and names its PMU, makes it that PMU's
 * own event. False if it is not, or if the PMU has no equal.
 */
bool attr_to_own_event(const struct tally_event *event, union event_attr *attr);
