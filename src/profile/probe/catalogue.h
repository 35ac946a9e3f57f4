/* The names of a machine's events, as a probe may use them. */
#pragma once

#include "machine/machine.h"

/* `name` is in perf's spelling, and may come more than once. */
typedef struct tally_error *name_visitor(void *context, const char *name);

/* The kernel's generic events, then those of the software PMU, of sysfs and of the vendor. */
MUST_CHECK struct tally_error *catalogue_each_event(struct tally_machine *machine,
						    name_visitor *visit, void *context);

/* Fails if tracefs cannot be read. */
MUST_CHECK struct tally_error *catalogue_each_tracepoint(struct tally_machine *machine,
							 name_visitor *visit, void *context);

/* Appends a name as a probe spells it: with _ for -. */
void append_probe_spelling(struct text *out, const char *name);
