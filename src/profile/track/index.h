/*
 * Finds numbered things by their hashes. Unlike `struct intern` it copies no keys, so a search
 * touches one slot and then only the thing itself. All zeroes is empty.
 *
 *	TRY(index_search(&index, hash, &search));
 *	while (index_next(&search, &number))
 *		if (is_wanted(&things[number]))
 *			return ...;
 *	index_add(&search, new_number);
 */
#pragma once

#include "base/error.h"

struct index_slot {
	uint32_t hash;
	uint32_t number; /* plus one, or 0 */
};

struct index {
	struct index_slot *slots;
	size_t count, capacity;
};

struct index_search {
	struct index *index;
	uint32_t hash, probe;
};

/* A hash is made by mixing each word of a key into it, from 0. */
static inline uint64_t index_mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

MUST_CHECK struct tally_error *index_grow(struct index *index);

/* Also makes room for one more. */
MUST_CHECK static inline struct tally_error *index_search(struct index *index, uint64_t hash,
							  struct index_search *search)
{
	uint32_t spread = (uint32_t)index_mix(hash, 0);

	*search = (struct index_search){ index, spread, spread };
	return index->count < index->capacity / 4 * 3 ? NULL : index_grow(index);
}

/* Starts to load what a search for `hash` will look at first. */
static inline void index_prefetch(const struct index *index, uint64_t hash)
{
	if (index->capacity)
		__builtin_prefetch(
			&index->slots[(uint32_t)index_mix(hash, 0) & (index->capacity - 1)]);
}

static inline struct index_slot *index_slot(const struct index *index, uint32_t probe)
{
	return &index->slots[probe & (index->capacity - 1)];
}

/* Gives each thing that may have the hash, and then false. */
static inline bool index_next(struct index_search *search, uint32_t *number)
{
	for (const struct index_slot *slot;
	     (slot = index_slot(search->index, search->probe))->number;) {
		search->probe++;
		if (slot->hash == search->hash) {
			*number = slot->number - 1;
			return true;
		}
	}
	return false;
}

/* Only after index_next() has given false. */
static inline void index_add(const struct index_search *search, uint32_t number)
{
	*index_slot(search->index, search->probe) = (struct index_slot){ search->hash, number + 1 };
	search->index->count++;
}

void index_free(struct index *index);
