/* Figures worked out from readings: perf's derived ones, named metrics, and the user's formulas. */
#pragma once

#include <tally/reading.h>

#include "event/event.h"

struct metric_set;

/* One line of a count: one event, or the sum of its expansions over several PMUs. */
struct metric_input {
	const struct tally_event *event; /* the first of them */
	bool merged;
};

struct figure {
	const char *name;    /* heads its column under --metric-only, and names it for Prometheus */
	const char *unit;    /* follows the value, as in perf: "GHz", "of all branches", "K/sec" */
	const char *missing; /* why there is no value, or NULL */
	const char *note;    /* why the value is less than exact, or NULL */
	double value;
	size_t input; /* the line that it is printed beside */
	unsigned decimals;
	bool is_percent; /* a % sign follows the value in text */
	bool is_rate;    /* a mere count per second, which --metric-only leaves out */
	bool requested;  /* by name or formula: shown even when missing */
	bool modelled;
	bool shows_note; /* it was requested, or is modelled and its line does not say so */
};

typedef ARRAY(struct figure) figure_list;

/* What to print beside the figure, or NULL. */
static inline const char *figure_remark(const struct figure *figure)
{
	return figure->shows_note ? figure->missing ?: figure->note : NULL;
}

MUST_CHECK struct tally_error *metric_set_new(struct tally_machine *machine,
					      struct metric_set **set);
void metric_set_free(struct metric_set *set);

/* Says that every CPU is counted, for #core_wide. Call it before metric_set_add_events(). */
void metric_set_system_wide(struct metric_set *set, bool system_wide);

/* -M: metrics and groups of them, separated by commas. */
MUST_CHECK struct tally_error *metric_set_add_named(struct metric_set *set, const char *names);

/* --metric: NAME=FORMULA */
MUST_CHECK struct tally_error *metric_set_add_formula(struct metric_set *set,
						      const char *definition);

/* --topdown, to level 1 or 2; 0 is the deepest that the machine has. */
MUST_CHECK struct tally_error *metric_set_add_topdown(struct metric_set *set, unsigned level);

/*
 * Adds the events that the metrics need and that the list lacks, before regrouping. Each call
 * starts afresh, for a new list.
 */
MUST_CHECK struct tally_error *metric_set_add_events(struct metric_set *set,
						     struct tally_events *list);

/* Finds, once, which lines each figure needs. Lines of different cgroups are never combined. */
MUST_CHECK struct tally_error *metric_set_bind(struct metric_set *set,
					       const struct metric_input *inputs, size_t count);

/*
 * Sets `figures`, sorted by input, from a reading for each bound line; a reading with a NULL name
 * does not apply here. The same figures come out in the same order every time, with or without a
 * value. Their strings live until the set is bound again.
 */
MUST_CHECK struct tally_error *metric_set_evaluate(struct metric_set *set,
						   const struct tally_reading *readings,
						   uint64_t elapsed_ns, figure_list *figures);

struct metric_description {
	const char *name;
	const char *groups; /* separated by semicolons; may be empty */
	const char *formula;
	const char *description;
};

typedef struct tally_error *metric_visitor(void *context, const struct metric_description *metric);

/* Visits every metric that -M takes on this machine. */
MUST_CHECK struct tally_error *metric_each(struct tally_machine *machine, metric_visitor *visit,
					   void *context);

DEFINE_CLEANUP(metric_set_free, struct metric_set *)
