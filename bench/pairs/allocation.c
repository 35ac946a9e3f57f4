/* Fresh memory in place of memory that is already there. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "pairs.h"

static void *checked(void *memory)
{
	require(memory, "malloc");
	return memory;
}

APART static uint64_t use_scratch(uint64_t *scratch, size_t bytes, size_t step)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < bytes / sizeof(*scratch); i += step)
		sum += scratch[i] = scramble(i);
	return sum;
}

static uint64_t fresh_mapping(bool slow)
{
	uint64_t *scratch = allocate(MIB), sum = 0;

	for (int round = 0; round < 500; round++) {
		if (slow) {
			require(!munmap(scratch, MIB), "munmap");
			scratch = allocate(MIB);
		}
		sum += use_scratch(scratch, MIB, 1);
	}
	return sum;
}

/* Too large for malloc() to keep, so each is mapped anew. */
static uint64_t fresh_large_buffer(bool slow)
{
	const size_t size = 40 * MIB, used = 4 * MIB;
	uint64_t *scratch = checked(malloc(size)), sum = 0;

	for (int round = 0; round < 120; round++) {
		if (slow) {
			free(scratch);
			scratch = checked(malloc(size));
		}
		sum += use_scratch(scratch, used, 2);
	}
	free(scratch);
	return sum;
}

struct cell {
	struct cell *next;
	uint64_t value;
};

static uint64_t malloc_each_node(bool slow)
{
	const size_t count = 1000;
	struct cell *arena = allocate(count * sizeof(*arena));
	uint64_t sum = 0;

	for (size_t round = 0; round < 20000; round++) {
		struct cell *head = NULL, *next;

		for (size_t i = 0; i < count; i++) {
			next = head;
			head = slow ? checked(malloc(sizeof(*head))) : &arena[i];
			*head = (struct cell){ next, i + round };
		}
		for (; head; head = next) {
			next = head->next;
			sum += head->value;
			if (slow)
				free(head);
		}
	}
	return sum;
}

/* An array that is copied whenever it grows: by doubling, or by a fixed step. */
static uint64_t grow_by_steps(bool slow)
{
	const size_t count = 16 * KIB;
	uint64_t sum = 0;

	for (int round = 0; round < 2000; round++) {
		size_t capacity = 64;
		uint32_t *items = checked(malloc(capacity * sizeof(*items)));

		for (size_t i = 0; i < count; i++) {
			if (i == capacity) {
				uint32_t *old = items;

				capacity += slow ? 128 : capacity;
				items = checked(malloc(capacity * sizeof(*items)));
				memcpy(items, old, i * sizeof(*items));
				free(old);
			}
			items[i] = scramble(i);
		}
		sum += checksum(items, count);
		free(items);
	}
	return sum;
}

const struct pair allocation_pairs[] = {
	{ "fresh-mapping", fresh_mapping },
	{ "fresh-large-buffer", fresh_large_buffer },
	{ "malloc-each-node", malloc_each_node },
	{ "grow-by-steps", grow_by_steps },
	{ 0 },
};
