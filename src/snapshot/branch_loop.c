#include "snapshot/branch_loop.h"

enum {
	LONGEST_TURN = 128
};

static bool is_same_branch(const struct branch_entry *a, const struct branch_entry *b)
{
	return a->from == b->from && a->to == b->to;
}

struct branch_loop branch_loop_at(const struct branch_entry *branches, size_t count)
{
	struct branch_loop best = { 1, 1 };

	for (size_t length = 1; length <= MIN(count / 2, LONGEST_TURN); length++) {
		size_t end = length;

		while (end < count && is_same_branch(&branches[end], &branches[end - length]))
			end++;

		size_t repeats = end / length;

		if (repeats > 1 && length * repeats > best.length * best.repeats)
			best = (struct branch_loop){ length, repeats };
	}
	return best;
}
