/* Decoding and trimming, on entries that real LBRs recorded. */
#include <stdio.h>

#include "kernel/bpf/snapshotter.h"
#include "perfdata/reader.h"
#include "snapshot/branch_trim.h"
#include "testing.h"

typedef ARRAY(struct hardware_snapshot) snapshot_list;

/* Passes each stack of a recording through the form in which the BPF program delivers it. */
static snapshot_list read_snapshots(const char *name)
{
	AUTO_PERFDATA struct perfdata *file = NULL;
	const struct perfdata_record *next;
	snapshot_list snapshots = { 0 };
	char path[4096];

	snprintf(path, sizeof(path), SHARED_DATA "/perfdata/%s.perf.data", name);
	if (access(path, R_OK))
		skip_because("../shared/perfdata is absent");
	assert_ok(perfdata_open(path, &file));
	for (;;) {
		assert_ok(perfdata_next(file, &next));
		if (!next)
			return snapshots;
		if (next->record.type != PERF_RECORD_SAMPLE || !next->record.sample.branch_count)
			continue;

		const struct record_sample *sample = &next->record.sample;
		size_t size = sample->branch_count * sizeof(struct perf_branch_entry);
		struct raw_snapshot raw = { .result = (int64_t)size };
		struct hardware_snapshot snapshot;

		assert_in_range(size, 0, sizeof(raw.entries));
		memcpy(raw.entries, sample->branches.bytes, size);
		assert_ok(
			hardware_snapshot_decode(cursor_over(&raw, sizeof(raw), false), &snapshot));
		assert_ok(array_push(&snapshots, snapshot));
	}
}

/* The figures are perf's, from expected.jsonl. */
TEST(real_entries_decode_and_empty_slots_are_dropped)
{
	static const struct {
		const char *name;
		size_t filled;
		uint64_t from, to;
		size_t count, mispredicted;
	} files[] = {
		{ "lbr-skylake-small", 416 - 29, 0xffffffffb420a407, 0xffffffffb420a470, 8, 1 },
		{ "lbr-skylake-throttled", 119424, 0x5629ec742967, 0x5629ec7428d0, 15930, 0 },
		{ "lbr-westmere-3.3", 147712, 0x401731, 0x401700, 18021, 1789 },
		{ "lbr-callchain-3.8", 29696 - 296, 0x7ff5e5075c3e, 0x7ff5e5075bfa, 159, 0 },
	};

	for (size_t f = 0; f < COUNT_OF(files); f++) {
		AUTO_ARRAY snapshot_list snapshots = read_snapshots(files[f].name);
		size_t filled = 0, count = 0, mispredicted = 0;

		array_for_each(snapshot, &snapshots) {
			filled += snapshot->count;
			for (size_t i = 0; i < snapshot->count; i++) {
				const struct branch_entry *branch = &snapshot->branches[i];
				bool is_it =
					branch->from == files[f].from && branch->to == files[f].to;

				count += is_it;
				mispredicted += is_it && branch->mispredicted;
			}
		}
		assert_int_equal(filled, files[f].filled);
		assert_int_equal(count, files[f].count);
		assert_int_equal(mispredicted, files[f].mispredicted);
	}
}

/*
 * In perf's listing of this file's second sample, entry 17 calls a function at ...4518aed, 16 to 14
 * loop in it, and 13 returns. The rest is the kernel's code for perf events, our stand-in tracer.
 */
TEST(a_real_kernel_stack_is_cut_at_the_function)
{
	AUTO_ARRAY snapshot_list snapshots = read_snapshots("lbr-skylake-small");
	struct trim_site site = { TRIM_AT_KERNEL_RETURN, 0xffffffffb4518aed, 0xffffffffb4518b26 };
	bool from_tracer[HARDWARE_DEPTH_LIMIT];

	if (snapshots.count < 2) {
		fail();
		return;
	}

	const struct hardware_snapshot *snapshot = &snapshots.items[1];

	for (size_t i = 0; i < snapshot->count; i++)
		from_tracer[i] = snapshot->branches[i].from < 0xffffffffb4210000;
	assert_int_equal(branches_wasted(&site, snapshot->branches, from_tracer, snapshot->count),
			 13);
	site.rule = TRIM_AT_ENTRY;
	assert_int_equal(branches_wasted(&site, snapshot->branches, from_tracer, snapshot->count),
			 17);
	/* A function that the record does not reach back to. */
	site.start = site.end = 1;
	assert_int_equal(branches_wasted(&site, snapshot->branches, from_tracer, snapshot->count),
			 32);
}

/* A tracer's head of each length, with calls to code not known as its own, before real entries. */
TEST(a_head_comes_off_every_real_stack)
{
	AUTO_ARRAY snapshot_list snapshots = read_snapshots("lbr-westmere-3.3");
	const uint64_t tracer = 0xffffffffc0001000;
	size_t head = 0, tried = 0;

	array_for_each(real, &snapshots) {
		struct branch_entry branches[2 * HARDWARE_DEPTH_LIMIT];
		bool from_tracer[COUNT_OF(branches)] = { 0 };
		const struct branch_entry *newest = &real->branches[0];
		const struct trim_site sites[] = {
			{ TRIM_AT_ENTRY, newest->to, newest->to + 1 },
			{ TRIM_AT_KERNEL_RETURN, newest->from, newest->from + 1 },
			{ TRIM_AT_KERNEL_RETURN, 1, 2 }, /* it left by a long tail call */
			{ TRIM_AT_USER_EVENT },
		};

		if (is_kernel_address(newest->from) || is_kernel_address(newest->to))
			continue;
		head = (head + 1) % 12;
		for (size_t i = 0; i < head; i++) {
			branches[i] = (struct branch_entry){ tracer + i, tracer + 64 };
			from_tracer[i] = (head - i) % 2;
		}
		memcpy(branches + head, real->branches, real->count * sizeof(*branches));
		for (size_t s = 0; s < COUNT_OF(sites); s++, tried++)
			assert_int_equal(branches_wasted(&sites[s], branches, from_tracer,
							 head + real->count),
					 head);
	}
	assert_true(tried > 30000);
}

TEST(the_way_to_a_program_is_known_by_name)
{
	assert_true(is_tracer_function("__bpf_prog_enter_recur"));
	assert_true(is_tracer_function("bpf_trampoline_6442481837"));
	assert_true(is_tracer_function("intel_pmu_snapshot_arch_branch_stack"));
	assert_true(is_tracer_function("arch_rethook_trampoline"));
	assert_false(is_tracer_function("vfs_read"));
	assert_false(is_tracer_function("__x86_return_thunk"));
}

TEST(a_failed_or_damaged_snapshot_is_an_error)
{
	struct raw_snapshot raw = { .tag = 5, .result = -2 };
	struct hardware_snapshot snapshot;

	assert_fails(hardware_snapshot_decode(cursor_over(&raw, sizeof(raw), false), &snapshot),
		     "cannot take a snapshot");
	assert_int_equal(snapshot.tag, 5);
	raw.result = sizeof(raw.entries) + sizeof(raw.entries[0]);
	assert_fails(hardware_snapshot_decode(cursor_over(&raw, sizeof(raw), false), &snapshot),
		     "malformed");
}

RUN_TESTS(cmocka_unit_test(real_entries_decode_and_empty_slots_are_dropped),
	  cmocka_unit_test(a_real_kernel_stack_is_cut_at_the_function),
	  cmocka_unit_test(a_head_comes_off_every_real_stack),
	  cmocka_unit_test(the_way_to_a_program_is_known_by_name),
	  cmocka_unit_test(a_failed_or_damaged_snapshot_is_an_error))
