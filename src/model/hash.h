/* The models' own hash. Counts depend on it, so it never changes. */
#pragma once

#include "base/macros.h"

/* Its high bits are the best. */
static inline uint64_t scramble(uint64_t key)
{
	return key * UINT64_C(0x9e3779b97f4a7c15);
}

/* Every bit of `key` bears on every bit of the result. */
static inline uint32_t digest(uint64_t key)
{
	key = scramble(key);
	return (uint32_t)(scramble(key ^ key >> 32) >> 32);
}

/* A place in an array whose length is a power of two. The first is for a key that is scrambled. */
#define SLOT_AT(array, key) (&(array)[(key) >> (64 - __builtin_ctzll(COUNT_OF(array)))])
#define SLOT_FOR(array, key) SLOT_AT(array, scramble(key))

/* What tells a scrambled key from the others that have its place. */
static inline uint32_t key_check(uint64_t key)
{
	return (uint32_t)(key >> 20);
}
