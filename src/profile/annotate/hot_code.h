/*
 * What was spent at each instruction, gathered by function: what listings are made from. All
 * zeroes is empty. Add to it, then rank it; a live view may do both again and again.
 */
#pragma once

#include "base/text.h"
#include "profile/feed/feed.h"
#include "profile/track/index.h"
#include "symbol/code/disassembly.h"
#include "symbol/functions/function_ranges.h"

/* One event's weight at one position. */
struct hot_spot {
	uint64_t position;
	uint32_t event;
	uint32_t function;
	struct weight weight;
};

struct hot_function {
	const struct dso *dso;       /* or NULL */
	const struct symbol *symbol; /* or NULL */
	const char *name;            /* without a symbol: its position in hex, or "[unknown]" */
	uint64_t start, end;         /* positions; both 0 for code that lies in no known function */
	ARRAY(struct weight) events; /* by index; read it with hot_function_weight() */
	ARRAY(uint32_t) spots;
	double percent; /* its greatest share of an event, once ranked */
};

struct hot_object {
	struct code_file code;
	function_ranges ranges;
	bool has_ranges;
};

struct hot_code {
	ARRAY(struct weight) events; /* by index; it ends at the last one with samples */
	bool is_exact;               /* then `samples` and `period` are both the cost */
	ARRAY(struct hot_function) functions;
	ARRAY(const struct hot_function *) ranked; /* hottest first; void once more is added */
	ARRAY(struct hot_spot) spots;

	struct index spot_index;
	struct intern function_keys;
	ARRAY(struct hot_object) objects; /* by the number of their dso */
	struct arena arena;
};

/* Adds all that the feed has to give for now, samples or exact costs. It must outlive `code`. */
MUST_CHECK struct tally_error *hot_code_fold(struct hot_code *code, struct feed *feed);

/* Or one at a time, as from a profile's `watch`: `point` is that of feed_point(). */
MUST_CHECK struct tally_error *hot_code_add(struct hot_code *code, const struct code_point *point,
					    size_t event, struct weight weight);

/* Or an exact recording's costs, without ending the feed. */
MUST_CHECK struct tally_error *hot_code_add_costs(struct hot_code *code, struct feed *feed);

MUST_CHECK struct tally_error *hot_code_rank(struct hot_code *code);

/* Sets `function` to the one that holds `point`, or to NULL if nothing was spent in it. */
MUST_CHECK struct tally_error *hot_code_find(struct hot_code *code, const struct code_point *point,
					     const struct hot_function **function);

/* Sets `file` to the code of an object that has an image. It is valid until the next call. */
MUST_CHECK struct tally_error *hot_code_file(struct hot_code *code, const struct dso *dso,
					     struct code_file **file);

static inline struct weight hot_function_weight(const struct hot_function *function, size_t event)
{
	return event < function->events.count ? function->events.items[event]
					      : (struct weight){ 0 };
}

/* No samples say nothing of an event, but an exact cost of 0 does. */
static inline bool hot_code_has_event(const struct hot_code *code, size_t event)
{
	return code->is_exact || code->events.items[event].samples;
}

void hot_code_free(struct hot_code *code);
