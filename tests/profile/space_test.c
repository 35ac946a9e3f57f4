#include "profile/track/space.h"

#include "profile/track/dso.h"
#include "testing.h"

enum {
	ADDRESSES = 200,
	SPACES = 4,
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

TEST(a_mapping_replaces_just_what_it_overlaps_and_only_in_its_own_space)
{
	static struct dso dsos[4];
	struct mapping models[SPACES][ADDRESSES] = { 0 };
	struct space spaces[SPACES] = { 0 };
	uint64_t seed = 2;

	for (size_t step = 0; step < 4000; step++) {
		uint64_t start = random_below(&seed, ADDRESSES), length = random_below(&seed, 20);
		size_t pick = random_below(&seed, COUNT_OF(dsos) + 1);
		size_t changed = random_below(&seed, SPACES),
		       parent = random_below(&seed, 8 * SPACES);
		struct mapping mapping = { start, MIN(start + length, ADDRESSES),
					   random_next(&seed), pick ? &dsos[pick - 1] : NULL };

		if (parent < SPACES && parent != changed) {
			space_free(&spaces[changed]);
			spaces[changed] = space_share(&spaces[parent]);
			memcpy(models[changed], models[parent], sizeof(models[parent]));
		}
		assert_ok(space_map(&spaces[changed], mapping));
		for (uint64_t address = start; address < mapping.end; address++)
			models[changed][address] =
				(struct mapping){ .position = mapping.position + address - start,
						  .dso = mapping.dso };
		for (size_t i = 0; i < SPACES; i++)
			assert_agrees(&spaces[i], models[i]);
	}
	for (size_t i = 0; i < SPACES; i++) {
		assert_null(space_find(&spaces[i], UINT64_MAX));
		space_free(&spaces[i]);
	}
}

RUN_TESTS(cmocka_unit_test(a_mapping_replaces_just_what_it_overlaps_and_only_in_its_own_space))
