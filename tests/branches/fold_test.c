#include <stdio.h>

#include "snapshot/branch_loop.h"
#include "testing.h"

enum {
	LIST_LIMIT = 300
};

/* Each letter is a branch. Gives the folded list, as "a(bc)3d". */
static const char *fold(const char *letters)
{
	static char folded[8 * LIST_LIMIT];
	struct branch_entry branches[LIST_LIMIT];
	size_t count = strlen(letters);
	char *out = folded;

	for (size_t i = 0; i < count; i++)
		branches[i] = (struct branch_entry){ letters[i] / 2, letters[i] % 2,
						     .cycles = (uint16_t)i };
	for (size_t i = 0; i < count;) {
		struct branch_loop loop = branch_loop_at(branches + i, count - i);

		if (loop.repeats > 1)
			out += sprintf(out, "(%.*s)%zu", (int)loop.length, letters + i,
				       loop.repeats);
		else
			out += sprintf(out, "%c", letters[i]);
		i += loop.length * loop.repeats;
	}
	return folded;
}

TEST(loops_fold_to_their_shortest_turn)
{
	assert_string_equal(fold("abc"), "abc");
	assert_string_equal(fold("raaaac"), "r(a)4c");
	assert_string_equal(fold("rabababac"), "r(ab)3ac");
	assert_string_equal(fold("aabaabaab"), "(aab)3");
	assert_string_equal(fold("aabbb"), "(a)2(b)3");
}

TEST(unfolding_gives_the_list_back)
{
	for (uint64_t round = 0, seed = 1; round < 1000; round++) {
		char letters[LIST_LIMIT] = "", unfolded[LIST_LIMIT] = "", *out = unfolded;

		for (size_t i = 0, count = 1 + random_below(&seed, LIST_LIMIT - 1); i < count; i++)
			letters[i] = (char)('a' + random_below(&seed, 1 + round % 3));
		for (char *at = (char *)fold(letters); *at;) {
			const char *turn = at + (*at == '(');
			size_t length = *at == '(' ? strcspn(turn, ")") : 1;
			size_t repeats = *at++ == '(' ? strtoul(turn + length + 1, &at, 10) : 1;

			while (repeats--)
				out = mempcpy(out, turn, length);
		}
		assert_string_equal(unfolded, letters);
	}
}

RUN_TESTS(cmocka_unit_test(loops_fold_to_their_shortest_turn),
	  cmocka_unit_test(unfolding_gives_the_list_back))
