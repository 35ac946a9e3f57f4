#include "profile/function_counts.h"

#include "testing.h"

enum {
	NAMES = 12
};

/* Appends random counts under a few names, and sums them by name in `sums`. */
static void fill(struct function_counts *functions, uint64_t sums[NAMES], uint64_t *seed)
{
	for (uint64_t left = random_next(seed) % 20; left; left--) {
		uint64_t name = random_next(seed) % NAMES, count = random_next(seed) % 4;

		assert_ok(function_counts_append(functions, (char[]){ (char)('a' + name), 0 },
						 count));
		sums[name] += count;
	}
	function_counts_settle(functions);
}

TEST(changes_are_the_differing_sums_largest_first)
{
	uint64_t seed = 1;

	for (int round = 0; round < 500; round++) {
		CLEANUP(function_counts_free) struct function_counts before = { 0 }, after = { 0 };
		AUTO_ARRAY struct function_changes changes = { 0 };
		uint64_t old[NAMES] = { 0 }, new[NAMES] = { 0 }, last = UINT64_MAX;

		fill(&before, old, &seed);
		fill(&after, new, &seed);
		assert_ok(function_counts_compare(&before, &after, &changes));
		array_for_each(change, &changes.list) {
			int name = change->name[0] - 'a';
			uint64_t distance = MAX(old[name], new[name]) - MIN(old[name], new[name]);

			assert_int_equal(change->before, old[name]);
			assert_int_equal(change->after, new[name]);
			assert_in_range(distance, 1, last);
			last = distance;
			old[name] = new[name];
		}
		assert_memory_equal(old, new, sizeof(old));
	}
}

RUN_TESTS(cmocka_unit_test(changes_are_the_differing_sums_largest_first))
