/* What the formats of a count have in common. */
#include "output/counts.h"

/* Figures are sorted by their line. */
static size_t first_figure(const figure_list *figures, size_t line)
{
	size_t low = 0, high = figures->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (figures->items[middle].input < line)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void print_row(const struct counts_view *view, const struct bucket *bucket, size_t line,
		      row_printer *print, struct text *out)
{
	size_t first = first_figure(&bucket->figures, line);
	size_t end = first_figure(&bucket->figures, line + 1);
	struct counts_row row = {
		.bucket = bucket,
		.line = &view->result->lines.items[line],
		.reading = &bucket->readings[line],
		.detail = &bucket->details[line],
		.figures = end > first ? &bucket->figures.items[first] : NULL,
		.figure_count = end - first,
	};

	if (row.reading->name)
		print(view, &row, out);
}

void counts_each_row(const struct counts_view *view, row_printer *print, struct text *out)
{
	const struct result *result = view->result;

	if (view_counts_cpus(view)) {
		array_for_each(bucket, &result->buckets)
			for (size_t line = 0; line < result->lines.count; line++)
				print_row(view, bucket, line, print, out);
		return;
	}
	for (size_t line = 0; line < result->lines.count; line++)
		array_for_each(bucket, &result->buckets)
			print_row(view, bucket, line, print, out);
}

const struct figure *row_next_figure(const struct counts_row *row, const struct figure *previous)
{
	for (size_t i = previous ? (size_t)(previous - row->figures) + 1 : 0; i < row->figure_count;
	     i++)
		if (!row->figures[i].missing || row->figures[i].requested)
			return &row->figures[i];
	return NULL;
}

bool figure_is_column(const struct figure *figure)
{
	return !figure->is_rate;
}

bool view_counts_cpus(const struct counts_view *view)
{
	enum aggregation aggregation = view->result->aggregation;

	return aggregation != AGGREGATE_ALL && aggregation != AGGREGATE_CPU &&
	       aggregation != AGGREGATE_THREAD;
}

unsigned bucket_cpu_count(const struct counts_view *view, const struct bucket *bucket)
{
	unsigned most = 0;

	for (size_t line = 0; line < view->result->lines.count; line++)
		most = MAX(most, bucket->details[line].cpu_count);
	return most;
}

void format_time(uint64_t ns, size_t width, struct text *out)
{
	size_t start = out->length;

	/* The digits of 1 + the fraction give the fraction its leading zeroes. */
	text_append_decimal(out, ns / NS_PER_SECOND);

	size_t point = out->length;

	text_append_decimal(out, NS_PER_SECOND + ns % NS_PER_SECOND);
	if (!out->failed)
		out->bytes[point] = '.';
	text_align_right(out, start, width);
}

void format_running_percent(const struct tally_reading *reading, struct text *out)
{
	if (reading->time_running < reading->time_enabled)
		text_printf(out, "%.2f",
			    100.0 * (double)reading->time_running / (double)reading->time_enabled);
	else
		text_append_string(out, reading->status == TALLY_NOT_COUNTED ? "0.00" : "100.00");
}

bool row_is_whole(const struct counts_row *row)
{
	return row->line->event->scale == 1;
}
