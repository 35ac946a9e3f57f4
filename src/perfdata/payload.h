/* Prints a tracepoint's payload as the kernel would, through libtraceevent. */
#pragma once

#include "base/text.h"
#include "perfdata/tracing.h"

struct payload_printer;

/* `data` must outlive the printer. */
MUST_CHECK struct tally_error *payload_printer_open(const struct tracing_data *data,
						    struct payload_printer **printer);
void payload_printer_close(struct payload_printer *printer);

/* Names the kernel function at `address` and gives its start, or returns NULL. */
typedef const char *kernel_namer(void *context, uint64_t address, uint64_t *start);
MUST_CHECK struct tally_error *payload_printer_name_with(struct payload_printer *printer,
							 kernel_namer *namer, void *context);

/*
 * Sets `text` to the payload of the tracepoint `id`, valid until the next call: "" if the recording
 * does not describe the tracepoint, and NULL if the payload does not fit the description.
 */
MUST_CHECK struct tally_error *payload_print(struct payload_printer *printer, uint64_t id,
					     struct cursor payload, const char **text);
