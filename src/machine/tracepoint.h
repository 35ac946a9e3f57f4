/* Tracepoints, from tracefs. */
#pragma once

#include "base/error.h"

struct tally_machine;

/* Sets machine->tracing_events, or says why tracefs cannot be read and what to do. */
MUST_CHECK struct tally_error *tracefs_locate(struct tally_machine *machine);

/* For a tracepoint that does not exist, the error's errno is ENOENT. */
MUST_CHECK struct tally_error *tracepoint_id(struct tally_machine *machine, const char *system,
					     const char *name, uint64_t *id);

typedef struct tally_error *tracepoint_visitor(void *context, const char *system, const char *name);

/* Visits the tracepoints that match two shell patterns, in name order. */
MUST_CHECK struct tally_error *tracepoint_each(struct tally_machine *machine, const char *systems,
					       const char *names, tracepoint_visitor *visit,
					       void *context);
