/* The metrics that were asked for, with the events that feed them. */
#pragma once

#include "metric/expand.h"

struct metric_request {
	struct metric *metric;
	const char *group; /* that it came in, if it was not asked for by name */
};

typedef ARRAY(struct metric_request) request_list;

/* One of the events that a name stands for. Copies of an event, one a cgroup, share its label. */
struct planned_feed {
	size_t name; /* of the formula */
	const char *label;
	const struct pmu *pmu;
	size_t siblings; /* the other events of that name */
	bool hybrid;     /* the name did not say which kind of core */
	bool is_duration;
	bool raw;
};

struct planned_metric {
	const struct metric *metric;
	const char *name;
	struct formula formula;
	ARRAY(struct planned_feed) feeds; /* in the order of their names */
};

/* All zeroes is empty. */
struct metric_plan {
	ARRAY(struct planned_metric) metrics;
	struct intern own_labels; /* by address: the events that only a metric asked for */
	struct arena arena;
};

/* Fills in an empty plan, and adds to options->list the events that it lacks. */
MUST_CHECK struct tally_error *plan_metrics(struct metric_plan *plan, const request_list *requests,
					    struct expand_options *options);

bool plan_added(const struct metric_plan *plan, const struct tally_event *event);
void plan_free(struct metric_plan *plan);
