/* The result of `tally compare`, which each format only renders. */
#pragma once

#include "base/text.h"
#include "compare/statistics.h"
#include "trial/functions.h"
#include "trial/gauge.h"

/* The events follow these. */
enum {
	MEASURE_WALL_TIME,
	MEASURE_PEAK_MEMORY,
	MEASURE_FIRST_EVENT,
};

struct measure {
	struct gauge gauge;
	double threshold;
};

/* One measure of one command. */
struct series {
	double *values; /* one a round */
	struct summary summary;
	struct change change; /* from the first command, which has none */
	enum verdict verdict;
};

struct contender {
	const char *text; /* as typed */
	char **argv;
	struct series *series; /* one a measure */
	struct function_counts functions;
	struct function_changes changes; /* from the first command */
};

struct comparison {
	size_t runs;
	size_t warmups;
	double confidence;
	bool by_function;
	ARRAY(struct measure) measures;
	ARRAY(struct contender) contenders;
	struct arena storage;
};

MUST_CHECK struct tally_error *comparison_render(const struct comparison *comparison, bool markdown,
						 struct text *out);
MUST_CHECK struct tally_error *comparison_render_json(const struct comparison *comparison,
						      struct text *out);
