/* The text report: a table for each event, in the layout of `perf report --stdio`. */
#include <inttypes.h>

#include "base/escape.h"
#include "recording/header_text.h"
#include "report/report.h"

enum figure {
	FIGURE_TOTAL,
	FIGURE_SELF,
	FIGURE_SAMPLES,
	FIGURE_PERIOD,
	FIGURE_MISPREDICTED,
	FIGURE_CYCLES,
	FIGURE_COUNT
};

enum {
	FIGURE_WIDTH = 12,
	WIDEST_PADDING = 100, /* one long C++ name should not spread out every row */
};

struct column {
	const char *title;
	const struct sort_key *key; /* or NULL, for a figure */
	enum figure figure;
	size_t width;
};

struct page {
	struct sink *sink;
	const struct report *report;
	struct column columns[FIGURE_COUNT + SORT_KEY_LIMIT];
	size_t count;
	struct text value, cell;
	struct call_tree tree;
};

static void page_free(struct page *page)
{
	text_free(&page->value);
	text_free(&page->cell);
	call_tree_free(&page->tree);
}

static void add_figure(struct page *page, bool wanted, const char *title, enum figure figure,
		       size_t width)
{
	if (wanted)
		page->columns[page->count++] = (struct column){ title, NULL, figure, width };
}

static void choose_columns(struct page *page)
{
	const struct report *report = page->report;
	const struct hot_table *table = &report->table;

	page->count = 0;
	add_figure(page, table->with_callers, "Children", FIGURE_TOTAL, 8);
	add_figure(page, true, table->with_callers ? "Self" : "Overhead", FIGURE_SELF, 8);
	add_figure(page, report->shows_samples || report->of_branches, "Samples", FIGURE_SAMPLES,
		   FIGURE_WIDTH);
	add_figure(page, report->shows_period, "Period", FIGURE_PERIOD, FIGURE_WIDTH);
	add_figure(page, table->has_predictions, "Mispredicted", FIGURE_MISPREDICTED, FIGURE_WIDTH);
	add_figure(page, table->has_cycles, "Mean Cycles", FIGURE_CYCLES, FIGURE_WIDTH - 1);
	for (size_t i = 0; i < table->order.count; i++) {
		const struct sort_key *key = table->order.keys[i];

		page->columns[page->count++] =
			(struct column){ key->title, key, .width = strlen(key->title) };
	}
}

static void format_figure(struct text *out, const struct report *report, const struct hot_row *row,
			  enum figure figure)
{
	uint64_t whole = report->profile.events.items[row->subject.origin.event].period;

	if (figure == FIGURE_TOTAL || figure == FIGURE_SELF)
		text_printf(
			out, "%.2f%%",
			weight_percent(figure == FIGURE_SELF ? row->self.period : row->total.period,
				       whole));
	else if (figure == FIGURE_SAMPLES || figure == FIGURE_PERIOD)
		text_append_decimal(out,
				    figure == FIGURE_PERIOD ? row->self.period : row->self.samples);
	else if (figure == FIGURE_MISPREDICTED)
		text_append_decimal(out, row->mispredicted);
	else if (row->timed)
		text_printf(out, "%.1f", (double)row->cycles / (double)row->timed);
	else
		text_append_char(out, '-');
}

/* Sets page->cell. */
static void format_cell(struct page *page, const struct column *column, const struct hot_row *row)
{
	const struct report *report = page->report;
	const struct sort_key *key = column->key;

	text_truncate(&page->cell, 0);
	if (!key) {
		format_figure(&page->cell, report, row, column->figure);
		return;
	}
	text_truncate(&page->value, 0);
	if (key->kind == KEY_SYMBOL || key->kind == KEY_POSITION) {
		uint32_t frame = key_endpoint(key, &row->subject)->frame;
		char level[] = { '[', profile_frame(&report->profile, frame)->place->level, ']',
				 ' ' };

		text_append(&page->value, level, sizeof(level));
	}
	key_describe(key, &report->profile, &row->subject, &page->value);
	if (report->separator)
		escape_csv(&page->cell, text_string(&page->value), report->separator);
	else
		escape_printable(&page->cell, text_string(&page->value));
}

/* Figures go to the right of their column, and text to the left. */
static void put_cell(const struct page *page, size_t index, const char *cell,
		     const char *line_start)
{
	const struct column *column = &page->columns[index];
	const char *separator = page->report->separator;
	struct text *out = &page->sink->text;

	text_append_string(out, !index ? line_start : separator ? separator : "  ");

	size_t start = out->length;

	text_append_string(out, cell);
	if (!separator && !column->key)
		text_align_right(out, start, column->width);
	if (index + 1 == page->count)
		text_append_char(out, '\n');
	else if (!separator)
		text_align_left(out, start, column->width);
}

static void put_titles(struct page *page, size_t event)
{
	struct weight total = page->report->profile.events.items[event];
	struct text *out = &page->sink->text;

	text_printf(out, "# Samples: %" PRIu64 "  of event '", total.samples);
	escape_printable(out, report_event_name(page->report, event));
	text_printf(out, "'\n# Event count (approx.): %" PRIu64 "\n#\n", total.period);
	for (size_t i = 0; i < page->count; i++)
		put_cell(page, i, page->columns[i].title, "# ");
	if (page->report->separator)
		return;
	for (size_t i = 0; i < page->count; i++) {
		text_append_string(out, i ? "  " : "# ");
		text_append_repeated(out, '.', page->columns[i].width);
	}
	text_append_string(out, "\n#\n");
}

static void fit_columns(struct page *page, struct row_range range)
{
	for (struct column *column = page->columns; column < page->columns + page->count; column++)
		for (size_t i = 0; i < range.count && column->key; i++) {
			format_cell(page, column, range.rows[i]);
			column->width = MAX(column->width, MIN(page->cell.length, WIDEST_PADDING));
		}
}

static struct tally_error *print_event(struct page *page, size_t event, row_paths *paths)
{
	const struct report *report = page->report;
	struct row_range range = hot_table_rows(&report->table, event, report->percent_limit);

	choose_columns(page);
	fit_columns(page, range);
	if (!report->quiet)
		put_titles(page, event);
	for (size_t i = 0; i < range.count; i++) {
		size_t number = (size_t)(range.rows[i] - report->table.rows.items);

		for (size_t column = 0; column < page->count; column++) {
			format_cell(page, &page->columns[column], range.rows[i]);
			put_cell(page, column, text_string(&page->cell),
				 report->separator ? "" : "  ");
		}
		if (number < paths->count && paths->items[number].count)
			TRY(print_graph(page->sink, report, event, &paths->items[number],
					&page->tree));
		TRY(sink_flush_if_full(page->sink));
	}
	text_append_char(&page->sink->text, '\n');
	TRY(text_check(&page->value));
	return text_check(&page->cell);
}

struct tally_error *print_table(struct sink *sink, struct report *report)
{
	CLEANUP(page_free) struct page page = { sink, report };
	CLEANUP(row_paths_free) row_paths paths = { 0 };
	const struct graph_options *graph = &report->graph;
	bool inwards = graph->order ? graph->order == ORDER_CALLER : report->table.with_callers;

	if (report->profile.has_chains && graph->style != GRAPH_NONE)
		TRY(row_paths_gather(&paths, &report->table,
				     MAX(graph->least_percent, report->percent_limit), inwards));
	if (report->shows_header)
		header_comment(&sink->text, report->replay->header);
	if (!report->quiet)
		text_printf(&sink->text, "# Total Lost Samples: %" PRIu64 "\n#\n",
			    replay_lost(report->replay));
	for (size_t event = 0; event < report->profile.events.count; event++)
		if (report->profile.events.items[event].samples)
			TRY(print_event(&page, event, &paths));
	return NULL;
}
