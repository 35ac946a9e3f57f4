#include "profile/space.h"

#include "profile/dso.h"
#include "testing.h"

enum {
	ADDRESSES = 200
};

/* The model has an entry for every address. */
static void assert_agrees(const struct space *space, const struct mapping *model)
{
	for (uint64_t address = 0; address < ADDRESSES; address++) {
		const struct mapping *found = space_find(space, address);

		assert_ptr_equal(found ? found->dso : NULL, model[address].dso);
		if (found)
			assert_int_equal(found->position + address - found->start,
					 model[address].position);
	}
}

TEST(a_mapping_replaces_just_what_it_overlaps)
{
	static struct dso dsos[4];
	struct mapping model[ADDRESSES] = { 0 };
	struct space space = { 0 }, copy = { 0 };
	uint64_t seed = 2;

	for (size_t step = 0; step < 2000; step++) {
		uint64_t start = random_below(&seed, ADDRESSES), length = random_below(&seed, 40);
		size_t pick = random_below(&seed, COUNT_OF(dsos) + 1);
		struct mapping mapping = { start, MIN(start + length, ADDRESSES),
					   random_next(&seed), pick ? &dsos[pick - 1] : NULL };

		assert_ok(space_map(&space, mapping));
		for (uint64_t address = start; address < mapping.end; address++)
			model[address] =
				(struct mapping){ .position = mapping.position + address - start,
						  .dso = mapping.dso };
		assert_agrees(&space, model);
	}
	assert_ok(space_copy(&copy, &space));
	space_free(&space);
	assert_agrees(&copy, model);
	assert_null(space_find(&copy, UINT64_MAX));
	space_free(&copy);
}

RUN_TESTS(cmocka_unit_test(a_mapping_replaces_just_what_it_overlaps))
