#include "record/order.h"

#include "testing.h"

enum {
	RINGS = 5,
	ROUNDS = 200
};

struct stamp {
	uint64_t time, serial;
};

static void drain(struct order *order, struct stamp *last, size_t *count)
{
	for (const struct queued_record *record; (record = order_pop(order)); ++*count) {
		struct stamp stamp;

		assert_int_equal(record->size, sizeof(stamp));
		memcpy(&stamp, record->bytes, sizeof(stamp));
		assert_true(stamp.time > last->time ||
			    (stamp.time == last->time && stamp.serial > last->serial));
		*last = stamp;
	}
}

/* Rings are emptied in turn while the clock runs, so each pass overlaps the one before. */
TEST(rings_come_out_in_time_order)
{
	struct order order = { 0 };
	uint64_t seed = 1, clock = 10, read_up_to[RINGS] = { 0 };
	struct stamp last = { 0 };
	size_t pushed = 0, popped = 0;

	for (size_t round = 0; round < ROUNDS; round++) {
		for (size_t ring = 0; ring < RINGS; ring++) {
			clock += random_below(&seed, 20);
			for (uint64_t time = read_up_to[ring] + 1; time <= clock;
			     time += random_below(&seed, 9)) {
				struct stamp stamp = { time, ++pushed };

				assert_ok(order_push(&order, time, NULL, &stamp, sizeof(stamp)));
			}
			read_up_to[ring] = clock;
		}
		order_end_round(&order);
		drain(&order, &last, &popped);
		assert_in_range(pushed - popped, 0, 500);
	}
	order_finish(&order);
	drain(&order, &last, &popped);
	assert_int_equal(popped, pushed);
	order_free(&order);
}

TEST(without_rounds_memory_is_bounded_and_stragglers_are_counted)
{
	static const char large[60000];
	struct order order = { 0 };

	for (uint64_t time = 100; time < 2100; time++) {
		assert_ok(order_push(&order, time, NULL, large, sizeof(large)));
		while (order_pop(&order))
			continue;
	}
	assert_in_range(order.held_bytes, 1, 64 << 20);
	assert_int_equal(order.misplaced, 0);
	assert_ok(order_push(&order, 1, NULL, large, 8));
	assert_int_equal(order.misplaced, 1);
	order_free(&order);
}

RUN_TESTS(cmocka_unit_test(rings_come_out_in_time_order),
	  cmocka_unit_test(without_rounds_memory_is_bounded_and_stragglers_are_counted))
