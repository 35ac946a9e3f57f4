/* Events in libpfm4's own syntax, for --pfm-events. */
#pragma once

#include "event/event.h"

/* [PMU::]EVENT[:UMASK...][:MODIFIER...], separated by commas, with groups in braces. */
MUST_CHECK struct tally_error *events_add_pfm(struct tally_events *list, const char *text);
