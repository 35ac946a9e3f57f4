/* From a written event to the events that it means on a machine, one for each form of head. */
#pragma once

#include "event/encode.h"

/* Each appends to the list, and leaves modifiers to the caller. */
MUST_CHECK struct tally_error *resolve_word(const struct written *written);
MUST_CHECK struct tally_error *resolve_pair(const struct written *written);
MUST_CHECK struct tally_error *resolve_breakpoint(const struct written *written);

/* The event called `name` on every PMU that has one. *found is false if none has. */
MUST_CHECK struct tally_error *resolve_named(const struct written *written, const char *name,
					     bool *found);

/* An event given by its numbers. */
MUST_CHECK struct tally_error *resolve_numbers(const struct written *written, uint32_t type,
					       uint64_t config);

/* Appends an encoding of the written event that is being resolved. */
MUST_CHECK struct tally_error *written_append(const struct written *written,
					      struct tally_event *event);
