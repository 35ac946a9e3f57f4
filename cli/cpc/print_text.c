/* A view as tables, for people. */
#include <inttypes.h>

#include "base/escape.h"
#include "cpc/print.h"

#define ROW_NUMBERS "%12" PRIu64 " %16" PRIu64

enum {
	ROW_INDENT = 12 + 1 + 16 + 1 + 8 + 2,
	WIDEST_COLUMN = 40,
};

static void print_remarks(const struct probe_view *probe, struct text *out)
{
	if (probe->emulated)
		text_append_string(out, probe->modelled ? "  # modelled" : "  # emulated");
	if (probe->user_only)
		text_append_string(out, "  # user space only");
	if (probe->count_is_scaled)
		text_append_string(out, "  # multiplexed");
	if (probe->totals.lost)
		text_printf(out, "  # %" PRIu64 " lost", probe->totals.lost);
	if (probe->totals.throttled)
		text_printf(out, "  # throttled %" PRIu64 " times", probe->totals.throttled);
}

static void print_summary(const struct probe_view *probe, struct text *out)
{
	const struct probe_totals *totals = &probe->totals;
	uint64_t estimate = probe_estimate(probe->probe, totals->fired);

	text_printf(out, ROW_NUMBERS " %16" PRIu64, totals->fired, estimate, totals->counted);
	if (totals->counted)
		text_printf(out, " %+8.2f%%  ",
			    100 * ((double)estimate / (double)totals->counted - 1));
	else
		text_printf(out, " %9s  ", "-");
	escape_printable(out, probe->probe->name);
	print_remarks(probe, out);
	text_append_char(out, '\n');
}

/* A NULL `key` gives the heading. Of a stack, this is the innermost frame. */
static void print_cell(enum firing_key which, const struct row_key *key, struct text *out)
{
	if (!key)
		text_append_string(out, firing_key_names[which]);
	else if (which == BY_PID || which == BY_TID || which == BY_CPU)
		text_printf(out, "%d",
			    which == BY_PID   ? key->pid
			    : which == BY_TID ? key->tid
					      : key->cpu);
	else if (which == BY_STACK)
		escape_printable(out, key->stack[0] ?: "[unknown]");
	else
		escape_printable(out, which == BY_COMM  ? key->comm
				      : which == BY_DSO ? key->dso
							: key->symbol);
}

static size_t column_width(enum firing_key which, const struct probe_view *probe,
			   struct text *scratch)
{
	size_t start = scratch->length, width = strlen(firing_key_names[which]);

	for (size_t i = 0; i < probe->row_count; i++) {
		print_cell(which, &probe->rows[i].key, scratch);
		width = MAX(width, scratch->length - start);
		text_truncate(scratch, start);
	}
	return MIN(width, WIDEST_COLUMN);
}

/* The callers of a stack go on lines of their own, beneath its innermost frame. */
static void print_cells(const struct key_order *by, const size_t *widths, const struct row_key *key,
			struct text *out)
{
	size_t first = out->length, indent = 0;

	for (size_t i = 0; i < by->count; i++) {
		size_t start = out->length;

		if (by->keys[i] == BY_STACK)
			indent = ROW_INDENT + start - first;
		print_cell(by->keys[i], key, out);
		if (i + 1 < by->count) {
			text_align_left(out, start, widths[i]);
			text_append_string(out, "  ");
		}
	}
	text_append_char(out, '\n');
	for (size_t i = 1; indent && key && key->stack[i - 1] && key->stack[i]; i++) {
		text_append_repeated(out, ' ', indent);
		escape_printable(out, key->stack[i]);
		text_append_char(out, '\n');
	}
}

static void print_rows(const struct key_order *by, const struct probe_view *probe, struct text *out)
{
	size_t widths[FIRING_KEY_COUNT];

	for (size_t i = 0; i < by->count; i++)
		widths[i] = column_width(by->keys[i], probe, out);
	escape_printable(out, probe->probe->name);
	text_printf(out, ":\n%12s %16s %8s  ", "fired", "estimate", "share");
	print_cells(by, widths, NULL, out);
	for (size_t i = 0; i < probe->row_count; i++) {
		const struct firing_row *row = &probe->rows[i];

		text_printf(out, ROW_NUMBERS " %7.2f%%  ", row->fired,
			    probe_estimate(probe->probe, row->fired),
			    100 * (double)row->fired / (double)probe->totals.fired);
		print_cells(by, widths, &row->key, out);
	}
	text_append_char(out, '\n');
}

void view_print_text(const struct probes_view *view, struct text *out)
{
	text_printf(out,
		    view->is_interval ? "# interval ending at %.3f s\n" : "# total of %.3f s\n",
		    (double)view->elapsed_ns / NS_PER_SECOND);
	if (view->partial)
		text_printf(out, "# partial: %s\n", view->partial);
	array_for_each(probe, &view->probes)
		if (view->by->count && probe->row_count)
			print_rows(view->by, probe, out);
	text_printf(out, "%12s %16s %16s %9s  probe\n", "fired", "estimate", "counted", "off by");
	array_for_each(probe, &view->probes)
		print_summary(probe, out);
	if (view->is_interval)
		text_append_char(out, '\n');
}
