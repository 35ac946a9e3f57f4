/*
 * The stores that have not reached the cache yet. A load takes its bytes from the newest that has
 * any of them. If that lacks some, the load stalls until the stores are through.
 */
#pragma once

#include "base/macros.h"

enum {
	STORE_QUEUE_LENGTH = 8
};

struct queued_store {
	uint64_t address;
	uint32_t step; /* how many instructions came before it */
	uint8_t reach; /* from its first byte to its last */
};

/* A `count` of 0 is empty. */
struct store_queue {
	size_t count;
	struct queued_store stores[STORE_QUEUE_LENGTH];
};

static inline void store_queue_add(struct store_queue *queue, struct queued_store store)
{
	queue->stores[queue->count++ % STORE_QUEUE_LENGTH] = store;
}

/* The newest with any of these bytes, of those from `first_step` on; or NULL. */
static inline const struct queued_store *store_queue_find(const struct store_queue *queue,
							  uint64_t address, unsigned reach,
							  uint32_t first_step)
{
	for (size_t age = 1; age <= MIN(queue->count, STORE_QUEUE_LENGTH); age++) {
		const struct queued_store *store =
			&queue->stores[(queue->count - age) % STORE_QUEUE_LENGTH];

		if (store->step < first_step)
			break;
		if (address + reach - store->address <= store->reach + reach)
			return store;
	}
	return NULL;
}

static inline bool queued_store_has_all(const struct queued_store *store, uint64_t address,
					unsigned reach)
{
	return address >= store->address && address + reach <= store->address + store->reach;
}
