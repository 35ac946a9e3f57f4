/* Finds the lines that each figure is worked out from. */
#pragma once

#include "metric/plan.h"
#include "metric/sheet.h"

enum {
	DERIVED_FORMULAS = 32
};

/* A cell for each planned metric, in each cgroup and on each kind of core. */
MUST_CHECK struct tally_error *bind_planned(struct sheet *sheet, struct metric_plan *plan);

/*
 * The figures that perf prints unasked, beside the lines that no metric added. `formulas` starts
 * zeroed, and keeps those that the cells use.
 */
MUST_CHECK struct tally_error *bind_derived(struct sheet *sheet, const struct metric_plan *plan,
					    struct formula formulas[DERIVED_FORMULAS]);
