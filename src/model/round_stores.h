/*
 * The stores of one round of a loop and of the round before, numbered from 1 in their order. A
 * study runs the later round over and over, so an earlier store that it loads from needs a later
 * one to stand in for it.
 */
#pragma once

#include "model/hash.h"

enum {
	NO_STORE = 0,
	ROUND_STORE_LIMIT = 2048, /* in both rounds */
};

struct round_stores {
	uint16_t count;
	uint16_t earlier_count;
	uint16_t newest[128]; /* by a hash of the address */
	struct round_store {
		uint64_t address;
		uint32_t pc;    /* its low half */
		uint16_t older; /* the one before it with that hash */
	} items[ROUND_STORE_LIMIT + 1];
};

void round_stores_start(struct round_stores *stores);

/* Returns its number, or NO_STORE past the limit. */
uint16_t round_stores_add(struct round_stores *stores, uint64_t pc, uint64_t address);

/* The newest so far to that address; or NO_STORE. */
uint16_t round_stores_at(const struct round_stores *stores, uint64_t address);

/* For one of the first `earlier_count`, once all have been added. It may be NO_STORE. */
uint16_t round_stores_stand_in(const struct round_stores *stores, uint16_t earlier);
