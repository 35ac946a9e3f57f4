/*
 * Hardware goes on recording while the tracer gets from a trigger to reading the record, so a
 * snapshot starts with the tracer's own branches. If the record was not full, it ends with what
 * earlier reads left in the driver's buffer. This finds what lies between.
 */
#pragma once

#include "record/decode.h"

enum trim_rule {
	TRIM_AT_ENTRY,
	TRIM_AT_KERNEL_RETURN,
	TRIM_AT_USER_EVENT, /* the return of a user function, or a signal */
};

struct trim_site {
	enum trim_rule rule;
	uint64_t start, end; /* the function's addresses; not needed for TRIM_AT_USER_EVENT */
};

/* `branches` is newest first; `from_tracer` says of each whether it starts in the tracer's code. */
size_t branches_wasted(const struct trim_site *site, const struct branch_entry *branches,
		       const bool *from_tracer, size_t count);

/* What is known of the code that a branch went to. */
struct landing {
	uint64_t function_end; /* 0 if it is in no known function */
	bool in_tracer;
};

/*
 * How many of `branches`, newest first, make one path: each starts in the straight run of code
 * that the one before it landed in. `landings` has one for each.
 */
size_t branches_on_one_path(const struct branch_entry *branches, const struct landing *landings,
			    size_t count);

/* Whether a kernel function is on the way from a probe to a BPF program, or is one's helper. */
bool is_tracer_function(const char *name);

static inline bool is_kernel_address(uint64_t address)
{
	return address >> 63;
}
