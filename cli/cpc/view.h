/* What the probes came to, over an interval or the whole run; and printing that. */
#pragma once

#include "cpc/firings.h"
#include "cpc/probe.h"

struct probe_totals {
	uint64_t fired, counted, lost, throttled;
};

struct view_row {
	const struct row_key *key;
	uint64_t fired;
};

struct probe_view {
	const struct probe *probe;
	struct probe_totals totals;
	const struct view_row *rows; /* the busiest first */
	size_t row_count;
	bool emulated, user_only, count_is_scaled;
};

struct view {
	const struct key_order *by;
	ARRAY(struct probe_view) probes;
	ARRAY(struct view_row) rows;
	uint64_t elapsed_ns; /* since the start */
	bool is_interval;
	const char *partial; /* why some of the work went unseen, or NULL */
};

/* Gives each probe its rows and its firings: all of them, or those since the last interval. */
MUST_CHECK struct tally_error *view_take_firings(struct view *view, struct firings *firings);
void view_free(struct view *view);

void view_print_text(const struct view *view, struct text *out);
void view_print_json(const struct view *view, struct text *out);

static inline uint64_t probe_estimate(const struct probe *probe, uint64_t fired)
{
	return fired * probe->period;
}
