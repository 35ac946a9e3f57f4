/* From a table of raw counts to readings: differences, scaling, merging and aggregation. */
#pragma once

#include "count/result.h"
#include "target/count_table.h"

struct tabulate_options {
	enum aggregation aggregation;
	int cache_level;            /* for AGGREGATE_CACHE; 0 is the highest */
	bool no_merge;              /* a line for each PMU that a name expanded to */
	bool hybrid_merge;          /* one line for all kinds of core */
	bool no_scale;              /* leave multiplexed counts as they were read */
	struct metric_set *metrics; /* or NULL for no figures */
};

struct tabulator;

MUST_CHECK struct tally_error *tabulator_new(const struct tally_events *events,
					     const struct tabulate_options *options,
					     struct tabulator **tabulator);

/* What was counted since the last call, or since the run began. Valid until the next call. */
MUST_CHECK struct tally_error *tabulate_interval(struct tabulator *tabulator,
						 const struct count_table *table,
						 const struct result **result);

/* The sum of this run's intervals so far. Valid until the next call. */
MUST_CHECK struct tally_error *tabulate_total(struct tabulator *tabulator,
					      const struct count_table *table,
					      const struct result **result);

/* Ends a run: the intervals so far become its total, and the next table starts from zero. */
MUST_CHECK struct tally_error *tabulate_end_run(struct tabulator *tabulator,
						const struct count_table *table);

/* The mean of the runs that have ended since it was last asked for. Valid until the next call. */
MUST_CHECK struct tally_error *tabulate_mean(struct tabulator *tabulator,
					     const struct result **result);

/* Takes NULL. */
void tabulator_free(struct tabulator *tabulator);

DEFINE_CLEANUP(tabulator_free, struct tabulator *)
