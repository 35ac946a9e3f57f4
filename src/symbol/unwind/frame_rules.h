/* How to find the caller's registers from one instruction, decoded once and then remembered. */
#pragma once

#include "symbol/unwind/expression.h"

struct register_rule {
	unsigned number;
	struct expression saved;
};

struct frame_rules {
	struct expression cfa;
	unsigned return_register;
	bool is_outermost;
	bool is_signal_frame;
	size_t count;
	struct register_rule registers[]; /* the others keep their values */
};

/* Sets `rules` to NULL where the image has none. */
MUST_CHECK struct tally_error *image_frame_rules(struct image *image, uint64_t position,
						 const struct frame_rules **rules);
