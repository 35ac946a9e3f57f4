/* Each part of the models by itself. */
#include "model/model.h"
#include "plain_cache.h"

enum {
	TURNS = 100000,
	PAGE = 4096,
};

static void *zeroes(size_t size)
{
	void *memory = calloc(1, size);

	assert_non_null(memory);
	return memory;
}

/* Some lie a multiple of the hints' reach apart, and some differ only in their highest bits. */
static uint64_t random_address(uint64_t *seed, struct cache_shape shape)
{
	static const uint64_t regions[] = { 0, 1 << 20, 2 << 20, UINT64_C(1) << 46,
					    UINT64_C(1) << 47 };

	return regions[random_below(seed, COUNT_OF(regions))] +
	       random_below(seed, shape.size / 3 + 1);
}

TEST(both_kinds_of_cache_are_lru)
{
	for (uint64_t trial = 0, seed = 1; trial < 60; trial++) {
		struct cache_shape shape = random_shape(&seed, trial % 10 ? 64 : 2 * HINT_COUNT);
		struct plain_cache plain = plain_cache_of(shape);
		struct first_level *first = zeroes(sizeof(*first));
		struct way *nowhere = zeroes(sizeof(*nowhere) + first_level_size(shape));
		struct lru last = lru_in(zeroes(lru_size(shape)), shape);

		first_level_start(first, nowhere, nowhere + 1, shape);
		for (uint64_t now = 1; now < TURNS / 4; now++) {
			uint64_t address = random_address(&seed, shape);
			bool hits = plain_cache_hits(&plain, address);

			assert_int_equal(
				first_level_touch(first, address - address % shape.line, now),
				hits);
			assert_int_equal(lru_touch(&last, address), hits);
		}
		free(plain.lines);
		free(nowhere);
		free(first);
		free(last.lines);
	}
}

TEST(shapes)
{
	struct model_setup usual = model_setup_usual();

	for (enum cache_level level = 0; level < CACHE_LEVEL_COUNT; level++)
		assert_null(cache_shape_fault(usual.caches[level], level));
	assert_null(cache_shape_fault((struct cache_shape){ 48 << 10, 12, 64 }, CACHE_D1));
	assert_non_null(cache_shape_fault((struct cache_shape){ 48 << 10, 8, 64 }, CACHE_D1));
	assert_non_null(cache_shape_fault((struct cache_shape){ 0, 8, 64 }, CACHE_D1));
	assert_non_null(cache_shape_fault((struct cache_shape){ 4096, 0, 64 }, CACHE_D1));
	assert_non_null(cache_shape_fault((struct cache_shape){ 4800, 1, 48 }, CACHE_D1));
	assert_non_null(cache_shape_fault((struct cache_shape){ 1U << 31, 16, 64 }, CACHE_LL));
}

TEST(every_version_has_its_numbers)
{
	assert_null(model_parameters(0));
	assert_null(model_parameters(MODEL_NEWEST_VERSION + 1));
	for (uint32_t version = 1; version <= MODEL_NEWEST_VERSION; version++) {
		const struct model_parameters *parameters = model_parameters(version);

		assert_in_range(parameters->longest_round, parameters->window, ROUND_LIMIT);
		assert_in_range(parameters->window, 1, WINDOW_LIMIT);
		assert_in_range(parameters->queued_stores, 1, STORE_QUEUE_LIMIT);
		for (size_t class = 0; class < CLASS_COUNT; class ++)
			assert_true(parameters->classes[class].issue);
	}
}

static struct predictor *new_predictor(void)
{
	struct predictor *predictor = zeroes(sizeof(*predictor));

	predictor_start(predictor);
	return predictor;
}

static bool misses(struct predictor *predictor, uint64_t end, bool taken)
{
	return !predictor_is_steady(predictor, branch_key(end), taken) &&
	       !predictor_learn_way(predictor, branch_key(end), taken);
}

/* Of a branch that is taken `percent` of the time, in a loop. */
static size_t misses_at_random(size_t percent)
{
	struct predictor *predictor = new_predictor();
	uint64_t seed = 2;
	size_t count = 0;

	for (size_t i = 0; i < TURNS; i++) {
		count += misses(predictor, 0x401000, random_below(&seed, 100) < percent);
		count += misses(predictor, 0x401020, true);
	}
	free(predictor);
	return count;
}

/* No predictor can beat the rarer way's share. */
TEST(random_branches_miss_about_as_often_as_they_must)
{
	assert_in_range(misses_at_random(100), 0, 2);
	assert_in_range(misses_at_random(50), TURNS * 49 / 100, TURNS * 51 / 100);
	assert_in_range(misses_at_random(95), TURNS * 4 / 100, TURNS * 7 / 100);
	assert_in_range(misses_at_random(10), TURNS * 9 / 100, TURNS * 14 / 100);
}

TEST(the_end_of_a_loop_is_missed_only_if_it_is_long)
{
	for (size_t length = 2; length < 200; length++) {
		struct predictor *predictor = new_predictor();
		size_t count = 0;

		for (size_t i = 1; i <= 1000 * length; i++)
			count += misses(predictor, 0x401000, i % length);
		assert_in_range(count, 0, length <= 24 ? 50 : 1050);
		free(predictor);
	}
}

static size_t missed_targets(bool at_random)
{
	struct predictor *predictor = new_predictor();
	uint32_t key = branch_key(0x401000);
	uint64_t seed = 3;
	size_t count = 0;

	for (size_t i = 0; i < TURNS; i++) {
		uint16_t target = target_signature(
			0x402000 + 32 * (at_random ? random_below(&seed, 4) : i % 4));

		count += !predictor_has_steady_target(predictor, key, target) &&
			 !predictor_learn_target(predictor, key, target);
	}
	free(predictor);
	return count;
}

TEST(four_targets)
{
	assert_in_range(missed_targets(true), TURNS * 74 / 100, TURNS * 76 / 100);
	assert_in_range(missed_targets(false), 0, 30);
}

TEST(returns_are_foreseen_to_the_stack_s_depth)
{
	struct predictor *predictor = new_predictor();

	for (uint16_t depth = 1; depth <= 100; depth++)
		predictor_call(predictor, depth);
	for (uint16_t depth = 100; depth; depth--)
		assert_int_equal(predictor_return(predictor) == depth,
				 depth > 100 - RETURN_STACK_DEPTH);
	free(predictor);
}

/* No round waits, since no turn follows another closely. These are version 1's naps, for good. */
TEST(a_loop_that_never_waits_is_watched_less_and_less)
{
	static const size_t naps[] = { 241, 505, 1015, 2037, 4083, 4083 };
	struct loops *loops = zeroes(sizeof(*loops));
	struct turning now = { .end = 0x401000 };

	for (size_t i = 0; i < 8 * COUNT_OF(naps); i++) {
		for (size_t turn = 0; turn < 16; turn++) {
			assert_true(loops_are_watching(loops, now.end));
			now.progress += (uint64_t)2 * ROUND_LIMIT * STEP_PROGRESS;
			assert_int_equal(loops_turn(loops, loop_index(now.end), model_parameters(1),
						    NULL, &now),
					 0);
		}
		for (size_t turn = 0; turn < naps[i / 8]; turn++)
			assert_false(loops_are_watching(loops, now.end));
	}
	free(loops);
}

/* The regions are far apart by round numbers, as a program's stack and heap are. */
TEST(a_page_is_fresh_until_it_is_touched)
{
	enum {
		REGIONS = 6,
		PAGES = 1000
	};
	struct fresh_pages *pages = zeroes(sizeof(*pages));
	bool touched[REGIONS][PAGES] = { 0 };
	uint64_t seed = 4;

	for (size_t i = 0; i < TURNS; i++) {
		uint64_t region = random_below(&seed, REGIONS), page = random_below(&seed, PAGES);
		uint64_t address = (region << 40) + page * PAGE,
			 count = random_below(&seed, PAGES - page);

		if (!random_below(&seed, 10000)) {
			fresh_pages_forget(pages, region << 40, (region + 1) << 40);
			memset(touched[region], 0, PAGES);
		} else if (!random_below(&seed, 1000)) {
			uint64_t fresh = 0;

			for (size_t k = page; k < page + count; k++)
				fresh += !touched[region][k];
			assert_int_equal(fresh_pages_fill(pages, address, address + count * PAGE),
					 fresh);
			memset(&touched[region][page], 1, count);
		} else if (!random_below(&seed, 300)) {
			uint64_t other = (region + 1) % REGIONS,
				 to = random_below(&seed, PAGES - count);

			fresh_pages_move(pages, address, address + count * PAGE,
					 (other << 40) + to * PAGE);
			memcpy(&touched[other][to], &touched[region][page], count);
			memset(&touched[region][page], 0, count);
		} else if (!random_below(&seed, 100)) {
			fresh_pages_forget(pages, address, address + count * PAGE);
			memset(&touched[region][page], 0, count);
		} else {
			assert_int_equal(fresh_pages_touch(pages, address + i % PAGE),
					 !touched[region][page]);
			touched[region][page] = true;
		}
	}
	free(pages);
}

/* It has more runs than there are slots. */
TEST(a_vast_range_takes_its_few_touched_pages_along)
{
	const uint64_t size = UINT64_C(1) << 40, from = 3 * size, to = size + 5 * PAGE;
	struct fresh_pages *pages = zeroes(sizeof(*pages));

	for (uint64_t offset = 0; offset <= size; offset += size / 8)
		assert_true(fresh_pages_touch(pages, from + offset - PAGE));
	fresh_pages_move(pages, from, from + size, to);
	for (uint64_t offset = 0; offset <= size; offset += size / 8) {
		assert_int_equal(fresh_pages_touch(pages, to + offset - PAGE), !offset);
		assert_int_equal(fresh_pages_touch(pages, from + offset - PAGE), !!offset);
		assert_true(fresh_pages_touch(pages, to + offset));
	}
	free(pages);
}

TEST(pages_that_have_gone_leave_room_for_others)
{
	struct fresh_pages *pages = zeroes(sizeof(*pages));

	for (uint64_t address = 0; address < (uint64_t)PAGE_RUN_COUNT << 22; address += 1 << 20) {
		assert_true(fresh_pages_touch(pages, address));
		assert_false(fresh_pages_touch(pages, address));
		fresh_pages_forget(pages, address, address + PAGE);
	}
	free(pages);
}

TEST(streams_are_told_from_scattered_lines)
{
	struct streams *streams = zeroes(sizeof(*streams));
	uint64_t seed = 5;

	for (uint64_t i = 0; i < 1000; i++) {
		uint64_t scattered = random_next(&seed) >> 30 << 6;

		assert_int_equal(
			streams_see_stride(streams, 1, (1 << 30) + i * 200 / 64 * 64, 64, 2048),
			i > 1);
		assert_false(streams_see_stride(streams, 2, (1 << 30) + i * PAGE, 64, 2048));
		assert_false(streams_see_stride(streams, 3, scattered, 64, 2048));
	}
	for (uint64_t i = 0; i < 1000; i++)
		assert_int_equal(streams_see_row(streams, (1 << 30) - i * 64, 64), i > 1);
	free(streams);
}

RUN_TESTS(cmocka_unit_test(both_kinds_of_cache_are_lru), cmocka_unit_test(shapes),
	  cmocka_unit_test(every_version_has_its_numbers),
	  cmocka_unit_test(random_branches_miss_about_as_often_as_they_must),
	  cmocka_unit_test(the_end_of_a_loop_is_missed_only_if_it_is_long),
	  cmocka_unit_test(four_targets),
	  cmocka_unit_test(returns_are_foreseen_to_the_stack_s_depth),
	  cmocka_unit_test(a_loop_that_never_waits_is_watched_less_and_less),
	  cmocka_unit_test(a_page_is_fresh_until_it_is_touched),
	  cmocka_unit_test(a_vast_range_takes_its_few_touched_pages_along),
	  cmocka_unit_test(pages_that_have_gone_leave_room_for_others),
	  cmocka_unit_test(streams_are_told_from_scattered_lines))
