/* Firings, added up by probe and by the keys of --by. */
#pragma once

#include "base/intern.h"
#include "profile/chain.h"
#include "profile/order.h"
#include "sample/plan.h"

enum firing_key {
	KEY_COMM,
	KEY_PID,
	KEY_TID,
	KEY_CPU,
	KEY_DSO,
	KEY_SYM,
	KEY_STACK,
	KEY_COUNT
};

extern const char *const firing_key_names[KEY_COUNT];

struct key_order {
	enum firing_key keys[KEY_COUNT]; /* distinct, as they were given */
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

struct row {
	struct row_key key;
	uint64_t fired;
	uint64_t fired_before; /* the interval began */
};

struct firings {
	struct key_order by;
	ARRAY(struct row) rows;

	struct intern row_keys, names, stacks;
	struct symbolizer *symbolizer;
	struct tracker *tracker; /* NULL if no key needs it */
	struct order order;
	call_chain chain;
	ARRAY(const char *) frames;
};

/* Close it even if this fails. */
MUST_CHECK struct tally_error *firings_open(struct firings *firings, const struct key_order *by);

/* What wrote a record. It must outlive the firings. */
struct firing_source {
	const struct perf_event_attr *attr;
	int32_t probe; /* or -1 for none */
};

/* Takes any record. One that has to wait for its turn is counted at a later end of a round. */
MUST_CHECK struct tally_error *firings_add(struct firings *firings,
					   const struct firing_source *source,
					   const struct perf_event_header *record);
MUST_CHECK struct tally_error *firings_end_round(struct firings *firings, bool is_last);
void firings_close(struct firings *firings);
