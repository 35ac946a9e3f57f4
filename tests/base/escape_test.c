#include "testing.h"

#include <jansson.h>

#include "base/escape.h"

static void assert_csv(const char *field, const char *separator, const char *expected)
{
	AUTO_TEXT struct text out = { 0 };

	escape_csv(&out, field, separator);
	assert_string_equal(text_string(&out), expected);
}

TEST(csv_quotes_only_when_needed)
{
	assert_csv("cycles", ",", "cycles");
	assert_csv("a\"b,c", ",", "\"a\"\"b,c\"");
	assert_csv("a,b", ";", "a,b");
	assert_csv("two\nlines", ",", "two\\x0alines");
	assert_csv("=1+1", ",", "'=1+1");
}

TEST(terminals_get_no_control_characters)
{
	AUTO_TEXT struct text out = { 0 };

	escape_printable(&out, "\x1b[2J caf\xc3\xa9 \xc2\x9b \xff");
	assert_string_equal(out.bytes, "\\x1b[2J caf\xc3\xa9 \\xc2\\x9b \\xff");
}

TEST(any_bytes_make_valid_json)
{
	uint64_t seed = 1;

	for (int round = 0; round < 20000; round++) {
		AUTO_TEXT struct text out = { 0 };
		char bytes[6] = { 0 };

		for (size_t i = 0; i + 1 < sizeof(bytes); i++)
			bytes[i] = (char)random_next(&seed);
		escape_json(&out, bytes);

		json_t *parsed = json_loads(out.bytes, JSON_DECODE_ANY, NULL);
		json_t *valid = json_string(bytes);

		assert_non_null(parsed);
		assert_true(!valid || json_equal(parsed, valid));
		json_decref(parsed);
		json_decref(valid);
	}
}

RUN_TESTS(cmocka_unit_test(csv_quotes_only_when_needed),
	  cmocka_unit_test(terminals_get_no_control_characters),
	  cmocka_unit_test(any_bytes_make_valid_json))
