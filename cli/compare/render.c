#include "compare/comparison.h"
#include "trial/function_report.h"

static const char *const verdict_names[] = {
	[VERDICT_UNCLEAR] = "unclear",
	[VERDICT_SAME] = "same",
	[VERDICT_HIGHER] = "higher",
	[VERDICT_LOWER] = "lower",
};

static void show_row(struct page *page, const struct measure *measure, const struct series *series,
		     size_t index)
{
	const struct summary *summary = &series->summary;

	page_cell(page, "%s", index ? "" : measure->gauge.name);
	page_cell(page, "%zu", index + 1);
	page_cell(page, "%s", numeral_amount(summary->mean, measure->gauge.unit).text);
	if (summary->deviation)
		page_cell(page, "%s", numeral_change(summary->deviation / summary->mean).text + 1);
	else
		page_cell(page, "0%%");
	if (index) {
		page_cell(page, "%s", numeral_change(series->change.estimate).text);
		page_cell(page, "%s .. %s", numeral_change(series->change.low).text,
			  numeral_change(series->change.high).text);
		page_cell(page, "%g%%", 100 * measure->threshold);
		page_cell(page, "%s", verdict_names[series->verdict]);
	}
	page_end_row(page);
}

static void show_measures(struct page *page, const struct comparison *comparison)
{
	static const char *const headings[] = { "measure", "command", "mean", "spread", "change" };

	page_begin_table(page, "lrrrrrrl");
	for (size_t i = 0; i < COUNT_OF(headings); i++)
		page_cell(page, "%s", headings[i]);
	page_cell(page, "%g%% interval", 100 * comparison->confidence);
	page_cell(page, "threshold");
	page_cell(page, "verdict");
	for (size_t m = 0; m < comparison->measures.count; m++)
		for (size_t c = 0; c < comparison->contenders.count; c++)
			show_row(page, &comparison->measures.items[m],
				 &comparison->contenders.items[c].series[m], c);
	page_end_table(page);
}

static void show_notes(struct page *page, const struct comparison *comparison)
{
	page_line(page,
		  "%zu interleaved runs each. A change is real if its whole interval is beyond "
		  "the threshold.",
		  comparison->runs);
	for (size_t m = 0; m < comparison->measures.count; m++) {
		const struct gauge *gauge = &comparison->measures.items[m].gauge;

		if (gauge_caveat(gauge))
			page_line(page, "%s is %s.", gauge->name, gauge_caveat(gauge));
	}
}

struct tally_error *comparison_render(const struct comparison *comparison, bool markdown,
				      struct text *out)
{
	struct page page = { .out = out, .markdown = markdown };

	for (size_t c = 0; c < comparison->contenders.count; c++)
		page_line(&page, "Command %zu: %s", c + 1, comparison->contenders.items[c].text);
	show_measures(&page, comparison);
	show_notes(&page, comparison);
	for (size_t c = 1; comparison->by_function && c < comparison->contenders.count; c++) {
		page_break(&page);
		page_line(&page, "From command 1 to command %zu, in one run of each:", c + 1);
		show_function_changes(&page, &comparison->contenders.items[c].changes);
	}
	return text_check(out);
}

static void put_change(struct json *json, const struct measure *measure,
		       const struct series *series)
{
	json_begin_object(json, "change");
	json_put_real(json, "percent", 100 * series->change.estimate);
	json_put_real(json, "low_percent", 100 * series->change.low);
	json_put_real(json, "high_percent", 100 * series->change.high);
	json_put_real(json, "threshold_percent", 100 * measure->threshold);
	json_put_string(json, "verdict", verdict_names[series->verdict]);
	json_put_bool(json, "real",
		      series->verdict == VERDICT_HIGHER || series->verdict == VERDICT_LOWER);
	json_end_object(json);
}

static void put_series(struct json *json, const struct series *series, size_t runs)
{
	json_put_real(json, "mean", series->summary.mean);
	json_put_real(json, "stddev", series->summary.deviation);
	json_put_real(json, "min", series->summary.minimum);
	json_put_real(json, "max", series->summary.maximum);
	json_begin_array(json, "values");
	for (size_t i = 0; i < runs; i++)
		json_put_real(json, NULL, series->values[i]);
	json_end_array(json);
}

static void put_contender(struct json *json, const struct comparison *comparison, size_t index)
{
	const struct contender *contender = &comparison->contenders.items[index];

	json_begin_object(json, NULL);
	json_put_string(json, "command", contender->text);
	json_begin_array(json, "measures");
	for (size_t m = 0; m < comparison->measures.count; m++) {
		json_begin_object(json, NULL);
		json_put_gauge(json, &comparison->measures.items[m].gauge);
		put_series(json, &contender->series[m], comparison->runs);
		if (index)
			put_change(json, &comparison->measures.items[m], &contender->series[m]);
		json_end_object(json);
	}
	json_end_array(json);
	if (index && comparison->by_function)
		json_put_function_changes(json, &contender->changes);
	json_end_object(json);
}

struct tally_error *comparison_render_json(const struct comparison *comparison, struct text *out)
{
	struct json json = { .out = out };

	json_begin_object(&json, NULL);
	json_put_unsigned(&json, "runs", comparison->runs);
	json_put_unsigned(&json, "warmup", comparison->warmups);
	json_put_real(&json, "confidence_percent", 100 * comparison->confidence);
	json_begin_array(&json, "commands");
	for (size_t c = 0; c < comparison->contenders.count; c++)
		put_contender(&json, comparison, c);
	json_end_array(&json);
	json_end_object(&json);
	return text_check(out);
}
