/* selftest's findings, as a table and as JSON. */
#include <inttypes.h>

#include "base/escape.h"
#include "output/json.h"
#include "selftest/command.h"

static const char *const verdicts[VERDICT_KINDS] = { "pass", "fail", "skip" };

static void format_row(const struct selftest_finding *finding, struct text *out)
{
	text_printf(out, "%-4s  %-12s  %-13s  %-30s",
		    finding->verdict == VERDICT_FAIL ? "FAIL" : verdicts[finding->verdict],
		    finding->check, finding->source, finding->what);
	if (finding->has_numbers)
		text_printf(out, "  %10.0f  %10.0f  %9.0f", finding->expected, finding->measured,
			    finding->tolerance);
	if (finding->has_wasted)
		text_printf(out, "  %" PRIu64 " wasted", finding->wasted);
	if (finding->detail) {
		text_append_string(out, "  ");
		escape_printable(out, finding->detail);
	}
	text_append_char(out, '\n');
}

void selftest_format_text(const struct selftest *test, struct text *out)
{
	text_printf(out, "%-4s  %-12s  %-13s  %-30s  %10s  %10s  %9s\n", "", "check", "source",
		    "what", "expected", "measured", "tolerance");
	array_for_each(finding, &test->findings)
		format_row(finding, out);
	text_printf(out, "\n%zu passed, %zu failed, %zu skipped\n",
		    selftest_count(test, VERDICT_PASS), selftest_count(test, VERDICT_FAIL),
		    selftest_count(test, VERDICT_SKIP));
}

static void put_finding(struct json *json, const struct selftest_finding *finding)
{
	json_begin_object(json, NULL);
	json_put_string(json, "check", finding->check);
	json_put_string(json, "source", finding->source);
	json_put_string(json, "what", finding->what);
	json_put_string(json, "verdict", verdicts[finding->verdict]);
	if (finding->has_numbers) {
		json_put_real(json, "expected", finding->expected);
		json_put_real(json, "measured", finding->measured);
		json_put_real(json, "tolerance", finding->tolerance);
	}
	if (finding->has_wasted)
		json_put_unsigned(json, "wasted", finding->wasted);
	if (finding->detail)
		json_put_string(json, finding->has_numbers ? "detail" : "reason", finding->detail);
	json_end_object(json);
}

void selftest_format_json(const struct selftest *test, const char *snapshot, struct text *out)
{
	struct json json = { out };

	json_begin_object(&json, NULL);
	json_put_string(&json, "version", TALLY_VERSION);
	json_begin_array(&json, "checks");
	array_for_each(finding, &test->findings)
		put_finding(&json, finding);
	json_end_array(&json);
	json_put_unsigned(&json, "passed", selftest_count(test, VERDICT_PASS));
	json_put_unsigned(&json, "failed", selftest_count(test, VERDICT_FAIL));
	json_put_unsigned(&json, "skipped", selftest_count(test, VERDICT_SKIP));
	json_put_string(&json, "machine", snapshot);
	json_end_object(&json);
}
