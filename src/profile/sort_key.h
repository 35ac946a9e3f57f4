/* The keys of --sort: what makes one row of a table another row than the next. */
#pragma once

#include "profile/profile.h"

/* One end of a branch. */
struct endpoint {
	uint32_t frame;
	const struct code_point *point;
	uint64_t address;
};

/* Whatever a row may be about. Of a sample, only `origin` and `at.frame` are set. */
struct subject {
	struct origin origin;
	struct endpoint at; /* a branch's target */
	struct endpoint source;
	uint16_t cycles;
	char mispredicted; /* 'Y', 'N', or 0 if unknown */
};

enum key_kind {
	KEY_COMM,
	KEY_THREAD,
	KEY_PROCESS,
	KEY_CPU,
	KEY_DSO,
	KEY_SYMBOL,
	KEY_LINE,
	KEY_ADDRESS,
	KEY_POSITION, /* symbol and offset */
	KEY_MISPREDICTED,
	KEY_CYCLES,
};

struct sort_key {
	const char *name, *other_name;
	const char *title;
	const char *json_name;
	enum key_kind kind;
	bool of_branches, of_source;
};

enum {
	SORT_KEY_LIMIT = 24
};

struct sort_order {
	const struct sort_key *keys[SORT_KEY_LIMIT];
	size_t count;
};

/* Parses "comm,dso,sym". Keys that only branches have are refused without `for_branches`. */
MUST_CHECK struct tally_error *sort_order_parse(struct sort_order *order, const char *list,
						bool for_branches);
bool sort_order_has(const struct sort_order *order, enum key_kind kind);

static inline const struct endpoint *key_endpoint(const struct sort_key *key,
						  const struct subject *subject)
{
	return key->of_source ? &subject->source : &subject->at;
}

/* A number that two subjects share just if the key puts them in one row. */
uint64_t key_identity(const struct sort_key *key, const struct profile *profile,
		      const struct subject *subject);

/* Appends the key's value, not escaped and without perf's "[k] " before a symbol. */
void key_describe(const struct sort_key *key, const struct profile *profile,
		  const struct subject *subject, struct text *out);
