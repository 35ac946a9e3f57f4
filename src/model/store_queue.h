/*
 * The stores that have not reached the cache yet. A load takes its bytes from the newest that has
 * any of them. If that lacks some, the load stalls until the stores are through.
 */
#pragma once

#include "model/parameters.h"

struct queued_store {
	uint64_t address;
	uint32_t step; /* how many instructions came before it */
	uint8_t reach; /* from its first byte to its last */
};

/* A `count` of 0 is empty. */
struct store_queue {
	size_t count;
	struct queued_store stores[STORE_QUEUE_LIMIT];
};

static inline void store_queue_add(struct store_queue *queue, struct queued_store store)
{
	queue->stores[queue->count++ % STORE_QUEUE_LIMIT] = store;
}

/* The newest with any of the bytes that this load reads; or NULL. */
static inline const struct queued_store *store_queue_find(const struct store_queue *queue,
							  const struct model_parameters *parameters,
							  uint64_t address, unsigned reach,
							  uint32_t step)
{
	for (size_t age = 1; age <= MIN(queue->count, parameters->queued_stores); age++) {
		const struct queued_store *store =
			&queue->stores[(queue->count - age) % STORE_QUEUE_LIMIT];

		if (step - store->step > parameters->store_lifetime)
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
