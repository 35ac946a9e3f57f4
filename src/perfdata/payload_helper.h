/*
 * Prints payloads in a child process. A recording brings the programs that print them, and
 * libtraceevent runs those unchecked: a damaged one can divide by zero or follow a wild pointer.
 * Payloads go there in batches, since a round trip takes far longer than printing one.
 */
#pragma once

#include "perfdata/payload.h"

/* The caller sets the first three members, and the rest to zero. */
struct payload_helper {
	const struct tracing_data *data;
	kernel_namer *namer; /* is called in this process */
	void *context;

	struct text requests;
	pid_t pid;
	int socket;
};

/* Adds a payload of the tracepoint `id` to the batch. */
void payload_helper_add(struct payload_helper *helper, uint64_t id, struct cursor payload);

/*
 * Empties the batch, and appends to `texts` what payload_print() gives for each, with its NUL. It
 * stops before the first that does not fit its tracepoint's format, or kills the library.
 */
MUST_CHECK struct tally_error *payload_helper_print(struct payload_helper *helper,
						    struct text *texts);

void payload_helper_close(struct payload_helper *helper);
