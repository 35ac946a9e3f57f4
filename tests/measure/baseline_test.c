#include "measure/baseline.h"

#include "base/file.h"
#include "testing.h"

#define FIRST_VERSION TEST_DATA "/baselines/version-1.json"
#define SECOND_VERSION TEST_DATA "/baselines/version-2.json"

TEST(first_version_reads_and_writes_back_the_same)
{
	AUTO_BASELINE struct baseline baseline = { 0 };
	AUTO_TEXT struct text stored = { 0 }, written = { 0 };

	assert_ok(baseline_load(&baseline, FIRST_VERSION));
	assert_string_equal(baseline.cpu, "AMD EPYC");
	assert_int_equal(baseline.events.count, 3);
	assert_int_equal(baseline_find(&baseline, "instructions:u")->count, (1ULL << 53) + 1);
	assert_int_equal(baseline_find(&baseline, "cycles")->gauge.source, SOURCE_OF_HARDWARE);
	assert_null(baseline_find(&baseline, "instructions"));
	assert_int_equal(baseline.functions.instructions.list.count, 3);
	assert_ok(file_read_text(FIRST_VERSION, 4096, &stored));
	assert_ok(baseline_format(&baseline, &written));
	assert_string_equal(written.bytes, stored.bytes);
}

static struct tally_error *parse_changed(const char *path, const char *old, const char *replacement)
{
	AUTO_BASELINE struct baseline baseline = { 0 };
	AUTO_TEXT struct text stored = { 0 }, changed = { 0 };

	assert_ok(file_read_text(path, 4096, &stored));

	const char *at = strstr(stored.bytes, old);

	assert_non_null(at);
	text_printf(&changed, "%.*s%s%s", (int)(at - stored.bytes), stored.bytes, replacement,
		    at + strlen(old));
	return baseline_parse(&baseline, "base.json", changed.bytes);
}

static struct tally_error *parse_with(const char *old, const char *replacement)
{
	return parse_changed(FIRST_VERSION, old, replacement);
}

TEST(second_version_reads_and_writes_back_the_same)
{
	AUTO_BASELINE struct baseline baseline = { 0 };
	AUTO_TEXT struct text stored = { 0 }, written = { 0 };

	assert_ok(baseline_load(&baseline, SECOND_VERSION));
	assert_int_equal(baseline.model.version, 1);
	assert_int_equal(baseline.model.caches[CACHE_D1].size, 16384);
	assert_true(baseline_find(&baseline, "cycles")->gauge.modelled);
	assert_false(baseline_find(&baseline, "instructions:u")->gauge.modelled);
	assert_ok(file_read_text(SECOND_VERSION, 4096, &stored));
	assert_ok(baseline_format(&baseline, &written));
	assert_string_equal(written.bytes, stored.bytes);
}

TEST(a_damaged_model_is_named)
{
	static const char *const cases[][3] = {
		{ "\"model\"", "\"other\"", "lacks its 'model'" },
		{ "\"version\": 1", "\"version\": 0", "lacks a 'version'" },
		{ "\"version\": 1", "\"version\": \"1\"", "lacks a 'version'" },
		{ "\"version\": 1", "\"version\": 4294967297", "version 4294967297 of the model" },
		{ "\"LL\"", "\"L3\"", "'LL'" },
		{ "16384,4,64", "16384,3,64", "'D1'" },
		{ "\"modelled\": true", "\"modelled\": 1", "event 'cycles'" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_fails(parse_changed(SECOND_VERSION, cases[i][0], cases[i][1]), cases[i][2]);
	assert_ok(parse_changed(SECOND_VERSION, "\"version\": 1", "\"version\": 1.0"));
}

TEST(damage_is_named)
{
	assert_fails(parse_with("\"version\": 1", "\"version\": 3"), "version 3");
	assert_fails(parse_with("\"hardware\"", "\"soft\", \"modelled\": true"), "no 'model'");
	assert_fails(parse_with("tally-baseline", "other"), "not a baseline");
	assert_fails(parse_with("5000", "-5000"), "'cycles' is not a whole number");
	assert_fails(parse_with("5000", "\"5000\""), "'cycles' is not a whole number");
	assert_fails(parse_with("5000", "null"), "'cycles' is not a whole number");
	assert_fails(parse_with("5000", "5,000"), "line 15");
	assert_fails(parse_with("5000", "99999999999999999999"), "line 15");
	assert_fails(parse_with("\"hardware\"", "\"guess\""), "unknown source 'guess'");
	assert_fails(parse_with("\"cycles\"", "\"page-faults\""), "duplicate");
	assert_fails(parse_with("\"cpu\"", "\"cup\""), "cpu");
	assert_fails(parse_with("\"events\": {", "\"events\": {}, \"old\": {"), "'events' must");
	assert_fails(parse_with("  \"events\"", "<<<<<<< HEAD\n"), "merge conflict");
	assert_fails(parse_with("5000", "5000.5"), "'cycles' is not a whole number");
	assert_ok(parse_with("5000", "5000.0"));
	assert_ok(parse_with("\"version\": 1", "\"version\": 1.0"));
	assert_ok(parse_with("\"cpu\"", "\"a later key\": [], \"cpu\""));
	assert_ok(parse_with("\"functions\"", "\"ignored\""));
}

static const char *random_name(uint64_t *seed, char name[8])
{
	for (size_t i = 0; i < 7; i++)
		name[i] = (char)random_next(seed);
	name[7] = '\0';
	return name;
}

TEST(any_function_names_survive_the_file)
{
	uint64_t seed = 1;
	char name[8];

	for (int trial = 0; trial < 200; trial++) {
		AUTO_BASELINE struct baseline saved = { 0 }, loaded = { 0 };
		AUTO_TEXT struct text text = { 0 };
		AUTO_ARRAY struct function_changes changes = { 0 };

		assert_ok(baseline_load(&saved, FIRST_VERSION));
		for (int i = 0; i < 20; i++)
			assert_ok(function_counts_append(&saved.functions.instructions,
							 random_name(&seed, name),
							 random_next(&seed) >> 8));
		function_counts_settle(&saved.functions.instructions);
		saved.functions.instructions.samples = trial;
		saved.command = random_name(&seed, name);
		assert_ok(baseline_format(&saved, &text));
		assert_ok(baseline_parse(&loaded, "saved", text.bytes));
		assert_ok(function_counts_compare(&saved.functions.instructions,
						  &loaded.functions.instructions, &changes));
		assert_int_equal(changes.list.count, 0);
		assert_int_equal(loaded.functions.instructions.samples, trial);
	}
}

RUN_TESTS(cmocka_unit_test(first_version_reads_and_writes_back_the_same),
	  cmocka_unit_test(second_version_reads_and_writes_back_the_same),
	  cmocka_unit_test(a_damaged_model_is_named), cmocka_unit_test(damage_is_named),
	  cmocka_unit_test(any_function_names_survive_the_file))
