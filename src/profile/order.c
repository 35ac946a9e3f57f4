#include "profile/order.h"

#include <string.h>

/* Old recordings mark no rounds, and are sorted through a window far wider than their rings. */
enum {
	WINDOW_WITHOUT_ROUNDS = 64 << 20,
	WINDOW_WITH_ROUNDS = 1 << 30,
};

static bool is_before(const struct order_entry *a, const struct order_entry *b)
{
	return a->time != b->time ? a->time < b->time : a->arrival < b->arrival;
}

static size_t cost_of(const struct queued_record *record)
{
	return sizeof(struct order_entry) + sizeof(*record) + record->size;
}

/* Fills the hole at `at` with `entry`, which moves up as far as it belongs. */
static void sift_up(struct order_entry *heap, size_t at, struct order_entry entry)
{
	for (; at && is_before(&entry, &heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = entry;
}

struct tally_error *order_push_from(struct order *order, uint64_t offset, uint64_t time,
				    const void *owner, const void *bytes, size_t size)
{
	TRY(array_reserve(&order->heap, order->heap.count + 1));

	struct queued_record *record = malloc(sizeof(*record) + size);

	if (!record)
		return error_no_memory();
	record->owner = owner;
	record->offset = offset;
	record->size = size;
	memcpy(record->bytes, bytes, size);
	sift_up(order->heap.items, order->heap.count++,
		(struct order_entry){ time, order->arrivals++, record });
	order->held_bytes += cost_of(record);
	order->newest = MAX(order->newest, time);
	order->misplaced += time < order->forced_time;
	return NULL;
}

void order_end_round(struct order *order)
{
	order->safe_time = order->newest_last_round;
	order->newest_last_round = order->newest;
	order->has_rounds = true;
}

void order_finish(struct order *order)
{
	order->safe_time = UINT64_MAX;
}

/* The last entry is nearly always among the newest, so the hole sinks all the way first. */
static void remove_oldest(struct order *order)
{
	struct order_entry *heap = order->heap.items;
	size_t count = --order->heap.count, hole = 0;

	for (size_t child = 1; child < count; child = 2 * hole + 1) {
		child += child + 1 < count && is_before(&heap[child + 1], &heap[child]);
		heap[hole] = heap[child];
		hole = child;
	}
	sift_up(heap, hole, heap[count]);
}

const struct queued_record *order_pop(struct order *order)
{
	free(TAKE(order->given));
	if (!order->heap.count)
		return NULL;

	struct order_entry oldest = order->heap.items[0];

	if (oldest.time > order->safe_time) {
		if (order->held_bytes <=
		    (order->has_rounds ? WINDOW_WITH_ROUNDS : WINDOW_WITHOUT_ROUNDS))
			return NULL;
		order->forced_time = oldest.time;
	}
	remove_oldest(order);
	order->held_bytes -= cost_of(oldest.record);
	order->given = oldest.record;
	return oldest.record;
}

void order_free(struct order *order)
{
	array_for_each(entry, &order->heap)
		free(entry->record);
	array_free(&order->heap);
	free(order->given);
	*order = (struct order){ 0 };
}
