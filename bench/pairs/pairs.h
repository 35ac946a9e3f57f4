/* Pairs of programs, a fast and a slow way to do one job, on which the cost model is scored. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Both ways return the same result. Neither frees its memory: the process ends with it. */
struct pair {
	const char *name;
	uint64_t (*run)(bool slow);
};

/*
 * A table for each cause, ended by a row of zeros. The bench deals each table's rows in turn to the
 * half that is fitted and the half that is held out, so add new rows last.
 */
extern const struct pair algorithm_pairs[], allocation_pairs[], arithmetic_pairs[], atomic_pairs[],
	branch_pairs[], byte_pairs[], chain_pairs[], footprint_pairs[], layout_pairs[],
	mixed_pairs[], pointer_pairs[], syscall_pairs[], tlb_pairs[], vector_pairs[];

enum {
	KIB = 1024,
	MIB = 1024 * KIB,
	LINE = 64,
	PAGE = 4 * KIB,
};

/* Compiled as if in a file of its own: not inlined, specialised or hoisted out of a loop. */
#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

/* In an arm of an `if`, stops the compiler from making it a conditional move. */
#define KEEP_BRANCH() __asm__ volatile("")

/* The value, of which the compiler then knows nothing. */
static inline uint64_t opaque(uint64_t value)
{
	__asm__ volatile("" : "+r"(value));
	return value;
}

/* The compiler must assume that the memory is read and written here. */
static inline void escape(const void *memory)
{
	__asm__ volatile("" : : "r"(memory) : "memory");
}

/* A hash, for random numbers that do not depend on one another. */
static inline uint32_t scramble(uint64_t value)
{
	value = (value + 1) * UINT64_C(0x9e3779b97f4a7c15);
	return (uint32_t)((value ^ value >> 32) * UINT64_C(0xd1342543de82ef95) >> 32);
}

/* Exits with errno's message unless `worked`. */
void require(bool worked, const char *what);

/* Zeroed, aligned to a page, and not yet touched. */
void *allocate(size_t bytes);

/* The arrays below are the same in every run. Their random values are less than `limit`. */
uint8_t *random_bytes(size_t count, unsigned limit);
uint32_t *random_words(size_t count, uint32_t limit);

/* Whole numbers, so that sums are exact in any order. */
double *random_doubles(size_t count, uint32_t limit);

/* Each number less than `count`, once. */
uint32_t *permutation(size_t count, bool shuffled);

void sort_bytes(uint8_t *bytes, size_t count);
void sort_words(uint32_t *words, size_t count);

/* Depends on the order of the words. */
uint64_t checksum(const uint32_t *words, size_t count);
