/* Reading a ring, with this test in the kernel's place. */
#include "kernel/ring.h"
#include "testing.h"

enum {
	RING_SIZE = 1024,
	LONGEST_WORDS = 40,
};

struct bench {
	struct perf_event_mmap_page control;
	uint64_t words[RING_SIZE / sizeof(uint64_t)];
	uint64_t spare[RECORD_SIZE_LIMIT / sizeof(uint64_t) + 1];
	uint64_t written, read; /* the words of all records' bodies count up */
};

static void put_word(struct bench *bench, const void *word)
{
	memcpy(&bench->words[bench->control.data_head % RING_SIZE / sizeof(uint64_t)], word,
	       sizeof(uint64_t));
	bench->control.data_head += sizeof(uint64_t);
}

static void put_if_room(struct bench *bench, size_t words)
{
	struct perf_event_header header = { .size = (uint16_t)((words + 1) * sizeof(uint64_t)) };

	if (bench->control.data_head + header.size - bench->control.data_tail > RING_SIZE)
		return;
	put_word(bench, &header);
	for (; words; words--, bench->written++)
		put_word(bench, &bench->written);
}

static struct tally_error *check_body(void *context, const struct perf_event_header *record)
{
	const uint64_t *words = (const void *)record;

	for (size_t i = 1; i < record->size / sizeof(*words); i++)
		assert_int_equal(words[i], ((struct bench *)context)->read++);
	return NULL;
}

static struct tally_error *drain(struct bench *bench)
{
	struct ring ring = { &bench->control, (const uint8_t *)bench->words, RING_SIZE };

	return ring_drain(&ring, bench->spare, check_body, bench);
}

TEST(records_come_out_whole_wherever_they_wrap)
{
	struct bench bench = { 0 };
	uint64_t seed = 1;

	/* The positions themselves wrap too. */
	bench.control.data_head = bench.control.data_tail = -(uint64_t)100 * RING_SIZE;
	for (int round = 0; round < 2000; round++) {
		for (size_t left = random_below(&seed, 12); left; left--)
			put_if_room(&bench, random_below(&seed, LONGEST_WORDS));
		assert_ok(drain(&bench));
		assert_int_equal(bench.read, bench.written);
		assert_int_equal(bench.control.data_tail, bench.control.data_head);
	}
}

TEST(an_impossible_size_is_an_error)
{
	static const uint16_t sizes[] = { 0, 4, 16 };

	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		struct bench bench = { 0 };

		put_word(&bench, &(struct perf_event_header){ .size = sizes[i] });
		assert_fails(drain(&bench), "a record of");
	}
}

RUN_TESTS(cmocka_unit_test(records_come_out_whole_wherever_they_wrap),
	  cmocka_unit_test(an_impossible_size_is_an_error))
