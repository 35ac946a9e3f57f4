/* The terms that every PMU takes, such as config=, name= and period=. */
#pragma once

#include "event/event.h"
#include "event/syntax.h"

bool term_is_common(const struct term *term);

/* The names of those terms, for suggestions; NULL past the last. */
const char *common_term_name(size_t index);

/* Applies a common term. The error has no position. */
MUST_CHECK struct tally_error *term_apply_common(struct tally_events *list, const struct term *term,
						 struct tally_event *event);

/* Whether a tracepoint takes this term; as in perf, it takes only a few. */
bool term_suits_tracepoint(const struct term *term);

/* The error for a term whose value is not a number. */
RETURNS_ERROR struct tally_error *term_needs_number(const struct term *term);

/* "any_call,u" to PERF_SAMPLE_BRANCH_* bits, which are added to `bits`. */
MUST_CHECK struct tally_error *branch_filter_parse(const char *names, uint64_t *bits);
