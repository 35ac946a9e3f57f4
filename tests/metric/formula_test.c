#include "metric/formula.h"

#include <math.h>

#include "base/text.h"
#include "testing.h"

/* Every name is 7, but for `gone`. */
static struct quantity evaluate(const char *source)
{
	AUTO_FORMULA struct formula formula = { 0 };
	struct quantity inputs[8];

	assert_ok(formula_parse(source, 0, &formula));
	for (size_t i = 0; i < formula.names.keys.count; i++) {
		bool gone = !strcmp(formula.names.keys.items[i].bytes, "gone");

		inputs[i] = (struct quantity){ 7, gone ? "gone" : NULL };
	}
	return formula_evaluate(&formula, inputs);
}

static void assert_value(const char *source, double expected)
{
	struct quantity result = evaluate(source);

	if (result.missing || result.number != expected)
		fail_msg("%s is %g (%s), not %g", source, result.number,
			 result.missing ? result.missing : "known", expected);
}

TEST(operators_bind_as_in_perf)
{
	assert_value("1 + 2 * 3", 7);
	assert_value("10 - 4 - 3", 3);
	assert_value("64 / 4 / 2", 8);
	assert_value("-2 * -3 - -1", 7);
	assert_value("17.9 % 5.2", 2);
	assert_value("1 + 1 < 3", 1);
	assert_value("2 >= 2 & 2 <= 1", 0);
	assert_value("1 | 0 & 0", 1);
	assert_value("2 ^ 4", 0);
	assert_value("!0 + !5", 1);
	assert_value("1 + 1 if 0 else 3 if 2 > 1 else 4", 3);
	assert_value("min(3, 2 if 1 else 9) + MAX(1e1, .5) + d_ratio(1, 4)", 12.25);
	assert_value("2.5e-1*a\r\n", 1.75);
}

TEST(what_lacks_an_input_is_missing)
{
	static const char *const formulas[] = {
		"gone * 0", "0 & gone", "max(1, gone)", "d_ratio(gone, 0)", "1 if gone else 1",
	};

	for (size_t i = 0; i < COUNT_OF(formulas); i++)
		assert_string_equal(evaluate(formulas[i]).missing, "gone");
	assert_string_equal(evaluate("0 / 0").missing, "division by zero");
	assert_string_equal(evaluate("1 % 0.5").missing, "division by zero");
	assert_non_null(evaluate("1e308 * 10").missing);
	assert_non_null(evaluate("1e30 % 7").missing);
	assert_value("a if a else gone", 7);
	assert_value("gone if has_event(gone) else 3", 3);
	assert_value("d_ratio(a, 0)", 0);
	assert_false(signbit(evaluate("-0").number));
}

TEST(names_lose_their_escapes)
{
	static const char *const names[] = { "cpu/a-b,cmask=1/k", "9p:9p_req", "ifs", "1_a" };
	AUTO_FORMULA struct formula formula = { 0 };

	assert_ok(formula_parse("cpu@a\\-b\\,cmask\\=1@k+9p:9p_req/ifs-1_a", 0, &formula));
	assert_int_equal(formula.names.keys.count, COUNT_OF(names));
	for (size_t i = 0; i < COUNT_OF(names); i++)
		assert_string_equal(formula.names.keys.items[i].bytes, names[i]);
}

TEST(errors_have_a_position)
{
	static const struct {
		const char *source;
		size_t offset;
	} cases[] = { { "", 0 },         { "1 +", 3 },    { "(1", 2 },      { "1 2", 2 },
		      { "1 if 2", 6 },   { "min(1)", 5 }, { "sqrt(4)", 0 }, { "a $ b", 2 },
		      { "1 + else", 4 }, { "a\\", 1 } };

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FORMULA struct formula formula = { 0 };
		AUTO_ERROR struct tally_error *error = formula_parse(cases[i].source, 0, &formula);
		size_t offset, length;

		assert_non_null(error);
		assert_true(tally_error_position(error, &offset, &length));
		assert_int_equal(offset, cases[i].offset);
	}
}

TEST(limits_are_refused)
{
	for (const char *opener = "(-!"; *opener; opener++) {
		AUTO_FORMULA struct formula formula = { 0 };
		AUTO_TEXT struct text source = { 0 };

		text_append_repeated(&source, *opener, FORMULA_TEXT_LIMIT);
		assert_fails(formula_parse(source.bytes, 0, &formula), "nests deeper");
		text_append_char(&source, '1');
		assert_fails(formula_parse(source.bytes, 0, &formula), "longer than");
	}
}

/* Writes a product of small numbers and bracketed sums, and works it out as it goes. */
static double random_sum(uint64_t *seed, unsigned depth, struct text *out)
{
	double sum = 0;

	for (size_t terms = 1 + random_below(seed, 3), i = 0; i < terms; i++) {
		bool subtract = i && random_below(seed, 2);
		double product = (double)(1 + random_below(seed, 9));

		text_printf(out, "%s%d", !i ? "" : subtract ? " - " : "+", (int)product);
		if (depth && random_below(seed, 2)) {
			text_append_string(out, "*(");
			product *= random_sum(seed, depth - 1, out);
			text_append_char(out, ')');
		}
		if (random_below(seed, 2)) {
			text_append_string(out, " / 4");
			product /= 4;
		}
		sum += subtract ? -product : product;
	}
	return sum;
}

TEST(random_arithmetic_agrees_with_c)
{
	uint64_t seed = 1;

	for (int i = 0; i < 2000; i++) {
		AUTO_TEXT struct text source = { 0 };
		double expected = random_sum(&seed, 4, &source);

		assert_value(source.bytes, expected);
	}
}

RUN_TESTS(cmocka_unit_test(operators_bind_as_in_perf),
	  cmocka_unit_test(what_lacks_an_input_is_missing),
	  cmocka_unit_test(names_lose_their_escapes), cmocka_unit_test(errors_have_a_position),
	  cmocka_unit_test(limits_are_refused), cmocka_unit_test(random_arithmetic_agrees_with_c))
