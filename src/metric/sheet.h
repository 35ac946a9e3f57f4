/* Formulas tied to the lines of a count, ready to be worked out for each set of readings. */
#pragma once

#include "metric/formula.h"
#include "metric/metric.h"

#define LINE_ELAPSED SIZE_MAX /* in place of a line: the seconds that the readings cover */

/* A name's value is the sum of its sources. */
struct cell_source {
	size_t name;
	size_t line;
	double factor;
	bool is_hardware;
	bool is_time;
	bool takes_time; /* not the count, but the nanoseconds that it stands for */
};

struct sheet_cell {
	struct figure figure; /* all but the value */
	struct formula *formula;
	double scale;
	size_t first_source, source_count;
};

/* Set `inputs` and `input_count`, which are needed only while cells are added; zero the rest. */
struct sheet {
	const struct metric_input *inputs;
	size_t input_count;
	ARRAY(struct sheet_cell) cells;
	ARRAY(struct cell_source) sources;
	size_t sources_taken; /* by the cells so far */
	ARRAY(struct quantity) values;
	struct intern strings;
	struct intern names; /* of the figures */
};

/* Each gives a source to the next cell. A line's value is as printed, or its raw count. */
MUST_CHECK struct tally_error *sheet_add_source(struct sheet *sheet, size_t name, size_t line,
						bool raw);
MUST_CHECK struct tally_error *sheet_add_elapsed(struct sheet *sheet, size_t name);

/* In place of a clock: a task spends only part of its time on one kind of core. */
MUST_CHECK struct tally_error *sheet_add_time_of(struct sheet *sheet, size_t name, size_t line,
						 double factor);
void sheet_drop_sources(struct sheet *sheet);

/* Whether the sources so far could give the formula a value. */
MUST_CHECK struct tally_error *sheet_has_enough(struct sheet *sheet, struct formula *formula,
						bool *enough);

/* Copies the figure's strings, and makes its name unique. `core` is named if there are several. */
MUST_CHECK struct tally_error *sheet_add_cell(struct sheet *sheet, struct sheet_cell cell,
					      const struct pmu *core);
void sheet_sort(struct sheet *sheet);

MUST_CHECK struct tally_error *sheet_evaluate(struct sheet *sheet,
					      const struct tally_reading *readings,
					      uint64_t elapsed_ns, figure_list *figures);
void sheet_free(struct sheet *sheet);
