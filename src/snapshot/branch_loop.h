/* Finding the repeats of a loop in a list of branches. */
#pragma once

#include "record/decode.h"

struct branch_loop {
	size_t length;  /* of one turn */
	size_t repeats; /* whole turns */
};

/*
 * The loop that covers most of the list from its first branch on, and of those the shortest;
 * without one, a single branch that repeats once. `count` is not 0.
 */
struct branch_loop branch_loop_at(const struct branch_entry *branches, size_t count);
