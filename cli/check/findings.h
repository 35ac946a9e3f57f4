/* Holding one set of counts against another: the result of `tally check`. */
#pragma once

#include "trial/baseline.h"

enum outcome {
	OUTCOME_SAVED, /* there was nothing to hold it against */
	OUTCOME_WITHIN,
	OUTCOME_IMPROVED,
	OUTCOME_REGRESSED,
};

struct finding {
	const struct baseline_event *now;
	uint64_t before;
	double change; /* 0.01 is 1% more; infinite from a baseline of 0 */
	enum outcome outcome;
};

struct findings {
	double tolerance;
	bool compared;
	bool regressed;
	bool improved;
	bool has_functions;
	const char *saved_to; /* or NULL */
	ARRAY(struct finding) events;
	struct function_changes functions;
	ARRAY(const char *) notes;
	struct arena strings;
};

/* Why counts made as `gauge` says, on the machine of `now`, may not be held against `before`. */
MUST_CHECK struct tally_error *check_comparable(const struct baseline *before,
						const struct baseline *now,
						const struct gauge *gauge);

/* `before` may be NULL. The findings point into both baselines. */
MUST_CHECK struct tally_error *
findings_make(struct findings *findings, const struct baseline *before, const struct baseline *now);

MUST_CHECK struct tally_error *findings_render(const struct findings *findings, bool markdown,
					       struct text *out);
MUST_CHECK struct tally_error *findings_render_json(const struct findings *findings,
						    struct text *out);
void findings_free(struct findings *findings);
