#include "record/decode.h"

#include "testing.h"

#define EVERY_FIELD ((PERF_SAMPLE_MAX - 1) & ~(uint64_t)PERF_SAMPLE_WEIGHT)
#define PAIR(low, high) ((uint64_t)(high) << 32 | (low))

static const struct perf_event_attr attr = {
	.sample_type = EVERY_FIELD,
	.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_ID,
	.branch_sample_type = PERF_SAMPLE_BRANCH_HW_INDEX | 1 << 19,
	.sample_regs_user = 0x180,
	.sample_regs_intr = 0x1,
	.sample_id_all = true,
};

/* In the order of the comment on PERF_RECORD_SAMPLE in <linux/perf_event.h>. */
/* clang-format off */
static const uint64_t sample_words[] = {
	77, 0x401000, PAIR(10, 11), 5000, 0xdada, 77, 78, 3, 900,
	123, 456, 77,                    /* read */
	2, PERF_CONTEXT_USER, 0x401000,  /* call chain */
	PAIR(4, 0xfeed),                 /* raw */
	1, 31, 0xa, 0xb, 0x400071, 9,    /* branches, with hw_idx and counters */
	PERF_SAMPLE_REGS_ABI_64, 70, 80, /* user registers */
	16, 1, 2, 8,                     /* user stack */
	PAIR(225, 6), 0x42, 0,           /* weight, data source, transaction */
	PERF_SAMPLE_REGS_ABI_64, 90,     /* interrupt registers */
	1, 2, 4096, 4096,                /* physical address, cgroup, page sizes */
	8, 0,                            /* aux */
};
/* clang-format on */

/* The first `size` bytes of a body, on the heap so that a sanitizer sees any read past them. */
static void *wrap(uint32_t type, const uint64_t *words, size_t size, struct cursor *bytes)
{
	struct perf_event_header header = { type, PERF_RECORD_MISC_USER,
					    (uint16_t)(sizeof(header) + size) };
	char *storage = malloc(header.size);

	assert_non_null(storage);
	memcpy(storage, &header, sizeof(header));
	memcpy(storage + sizeof(header), words, size);
	*bytes = cursor_over(storage, header.size, false);
	return storage;
}

TEST(a_sample_with_every_field)
{
	struct cursor bytes;
	AUTO_FREE void *storage =
		wrap(PERF_RECORD_SAMPLE, sample_words, sizeof(sample_words), &bytes);
	struct record record;
	const struct record_sample *sample = &record.sample;

	assert_true(record_decode(&attr, bytes, &record));
	assert_int_equal(record_peek_id(&attr, bytes), 77);
	assert_true(record.pid == 10 && record.tid == 11 && record.cpu == 3 && record.time == 5000);
	assert_true(sample->ip == 0x401000 && sample->address == 0xdada && sample->period == 900);
	assert_true(sample_counter(sample, 0).value == 123 && sample_counter(sample, 0).id == 77);
	assert_int_equal(sample->counters.time_enabled, 456);
	assert_int_equal(words_at(&sample->callchain, 1), 0x401000);
	assert_int_equal(sample->raw.left, 4);

	struct branch_entry branch = sample_branch(sample, 0);

	assert_true(branch.from == 0xa && branch.to == 0xb && branch.mispredicted &&
		    branch.cycles == 7);
	assert_string_equal(branch_type_name(branch.type), "CALL");
	assert_int_equal(words_at(&sample->registers, 1), 80);
	assert_int_equal(sample->stack.left, 8);
	assert_true(sample->weight == 225 && sample->instruction_latency == 6);
	assert_int_equal(sample->data_source, 0x42);
}

TEST(a_sample_that_lacks_any_byte_is_refused)
{
	for (size_t size = 0; size < sizeof(sample_words); size++) {
		struct cursor bytes;
		AUTO_FREE void *storage = wrap(PERF_RECORD_SAMPLE, sample_words, size, &bytes);
		struct record record;

		assert_false(record_decode(&attr, bytes, &record));
	}
}

TEST(the_sample_id_ends_other_records)
{
	static const uint64_t comm[] = {
		PAIR(10, 11), 'h' | 'i' << 8, PAIR(20, 21), 5000, 77, 78, 3
	};
	struct perf_event_attr old = attr;
	struct cursor bytes;
	AUTO_FREE void *storage = wrap(PERF_RECORD_COMM, comm, sizeof(comm), &bytes);
	struct record record;

	old.sample_type &= ~(uint64_t)PERF_SAMPLE_IDENTIFIER;
	assert_true(record_decode(&old, bytes, &record));
	assert_int_equal(record_peek_id(&old, bytes), 77);
	assert_string_equal(record.comm.name, "hi");
	assert_true(record.comm.tid == 11 && record.tid == 21 && record.time == 5000 &&
		    record.cpu == 3);
}

RUN_TESTS(cmocka_unit_test(a_sample_with_every_field),
	  cmocka_unit_test(a_sample_that_lacks_any_byte_is_refused),
	  cmocka_unit_test(the_sample_id_ends_other_records))
