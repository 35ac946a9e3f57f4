/* A hash table that numbers distinct byte strings 0, 1, 2... All zeroes is an empty table. */
#pragma once

#include "base/arena.h"
#include "base/array.h"

struct intern_key {
	const char *bytes; /* a copy, NUL-terminated and 8-byte aligned, that never moves */
	size_t length;
	uint64_t hash;
};

struct intern {
	ARRAY(struct intern_key) keys; /* indexed by number */
	uint32_t *slots;               /* a key's number plus one, or 0 */
	size_t slot_count;
	struct arena storage;
};

/* A key that was not there gets the next number: the old keys.count. */
MUST_CHECK struct tally_error *intern_add(struct intern *table, const void *bytes, size_t length,
					  size_t *number);
bool intern_find(const struct intern *table, const void *bytes, size_t length, size_t *number);
void intern_free(struct intern *table);

/* The same in every process. */
uint64_t intern_hash(const char *bytes, size_t length);
