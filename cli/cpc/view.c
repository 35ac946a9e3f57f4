#include "cpc/view.h"

/* Among equals, the row that first fired comes first. */
static int compare_rows(const void *left, const void *right)
{
	const struct view_row *a = left, *b = right;

	return COMPARE(a->key->probe, b->key->probe) ?: COMPARE(b->fired, a->fired) ?: COMPARE(a->key, b->key);
}

struct tally_error *view_take_firings(struct view *view, struct firings *firings)
{
	array_for_each(row, &firings->rows) {
		uint64_t fired = row->fired - (view->is_interval ? row->fired_before : 0);

		if (fired)
			TRY(array_push(&view->rows, (struct view_row){ &row->key, fired }));
		row->fired_before = row->fired;
	}
	array_sort(&view->rows, compare_rows);
	array_for_each(row, &view->rows) {
		struct probe_view *probe = &view->probes.items[row->key->probe];

		if (!probe->row_count++)
			probe->rows = row;
		probe->totals.fired += row->fired;
	}
	return NULL;
}

void view_free(struct view *view)
{
	array_free(&view->probes);
	array_free(&view->rows);
}
