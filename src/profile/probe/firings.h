/* A profile's samples as the firings of probes, added up by the keys of --by. */
#pragma once

#include "profile/profile.h"

enum firing_key {
	BY_COMM,
	BY_PID,
	BY_TID,
	BY_CPU,
	BY_DSO,
	BY_SYM,
	BY_STACK,
	FIRING_KEY_COUNT
};

extern const char *const firing_key_names[FIRING_KEY_COUNT];

struct key_order {
	enum firing_key keys[FIRING_KEY_COUNT]; /* distinct, as they were given */
	size_t count;
};

/* Adds the keys of "comm,sym". */
MUST_CHECK struct tally_error *key_order_parse(struct key_order *order, const char *names);
bool key_order_has(const struct key_order *order, enum firing_key key);

/* Equal strings are the same pointer, so rows compare as bytes. What is no key is zero. */
struct row_key {
	const char *comm, *dso, *symbol;
	const char *const *stack; /* innermost first, ending with NULL */
	int32_t probe, pid, tid, cpu;
};

struct firing_row {
	struct row_key key;
	uint64_t fired;
	size_t first_stack; /* among equals, the row that fired first comes first */
};

typedef ARRAY(struct firing_row) firing_rows;

/* The caller sets `by` and `probe_of_event`. */
struct firings {
	struct key_order by;
	ARRAY(int32_t) probe_of_event; /* -1 for none */
	struct profile profile;

	ARRAY(uint64_t) fired_before; /* by stack: when the interval began */
	struct intern names, stacks;
	ARRAY(const char *) scratch;
};

/* Has the profile tell apart just what the keys do. */
void firings_shape_profile(struct firings *firings);

/*
 * Fills `rows` with those that fired, by probe and then the busiest first; with `of_interval`,
 * since the last such call. Their strings live as long as the firings.
 */
MUST_CHECK struct tally_error *firings_take_rows(struct firings *firings, bool of_interval,
						 firing_rows *rows);
void firings_free(struct firings *firings);
