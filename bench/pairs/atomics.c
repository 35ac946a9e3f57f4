/* Locked operations and fences, in one thread and so never contended. */
#include <pthread.h>
#include <stdatomic.h>

#include "pairs.h"

enum {
	SLOTS = 256
};

static uint64_t atomic_counters(bool slow)
{
	uint32_t *counters = random_words(SLOTS, 1);

	if (slow)
		for (uint32_t i = 0; i < 80000000; i++)
			__atomic_fetch_add(&counters[i * 37 % SLOTS], i, __ATOMIC_RELAXED);
	else
		for (uint32_t i = 0; i < 80000000; i++)
			counters[i * 37 % SLOTS] += i;
	return checksum(counters, SLOTS);
}

static inline uint64_t publish(memory_order order)
{
	static atomic_uint head;
	uint32_t *ring = random_words(SLOTS, 1);

	for (uint32_t i = 0; i < 80000000; i++) {
		ring[i % SLOTS] = i;
		atomic_store_explicit(&head, i, order);
	}
	return checksum(ring, SLOTS) + head;
}

static uint64_t sequential_store(bool slow)
{
	return slow ? publish(memory_order_seq_cst) : publish(memory_order_release);
}

static inline uint64_t log_records(memory_order order)
{
	uint32_t *ring = random_words(SLOTS, 1);

	for (uint32_t i = 0; i < 50000000; i++) {
		ring[i % SLOTS] = scramble(i);
		atomic_thread_fence(order);
	}
	return checksum(ring, SLOTS);
}

static uint64_t full_fence(bool slow)
{
	return slow ? log_records(memory_order_seq_cst) : log_records(memory_order_release);
}

static uint64_t lock_each_item(bool slow)
{
	const uint32_t batch = (uint32_t)opaque(slow ? 1 : 64);
	uint32_t *totals = random_words(SLOTS, 1);
	pthread_spinlock_t lock;

	require(!pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE), "pthread_spin_init");
	for (uint32_t first = 0; first < 64 * 700000; first += batch) {
		pthread_spin_lock(&lock);
		for (uint32_t i = first; i < first + batch; i++)
			totals[scramble(i) % SLOTS]++;
		pthread_spin_unlock(&lock);
	}
	return checksum(totals, SLOTS);
}

struct object {
	uint32_t references, value;
};

static inline uint64_t borrow_all(struct object *objects, bool shared)
{
	uint64_t sum = 0;

	for (uint32_t i = 0; i < 40000000; i++) {
		struct object *object = &objects[i % SLOTS];

		if (shared)
			__atomic_fetch_add(&object->references, 1, __ATOMIC_RELAXED);
		else
			object->references++;
		escape(object);
		sum += object->value;
		if (!(shared ? __atomic_sub_fetch(&object->references, 1, __ATOMIC_ACQ_REL)
			     : --object->references))
			break;
	}
	return sum;
}

static uint64_t atomic_references(bool slow)
{
	struct object objects[SLOTS];

	for (uint32_t i = 0; i < SLOTS; i++)
		objects[i] = (struct object){ 1, i };
	return slow ? borrow_all(objects, true) : borrow_all(objects, false);
}

/* The fast way looks before it sets a bit, and nearly always finds it set. */
static uint64_t mark_without_test(bool slow)
{
	uint32_t *marks = random_words(SLOTS, 1);

	for (uint32_t i = 0; i < 60000000; i++) {
		uint32_t item = i * 74 % (SLOTS * 32), *word = &marks[item / 32],
			 bit = 1U << item % 32;

		if (slow || !(__atomic_load_n(word, __ATOMIC_RELAXED) & bit))
			__atomic_fetch_or(word, bit, __ATOMIC_RELAXED);
	}
	return checksum(marks, SLOTS);
}

const struct pair atomic_pairs[] = {
	{ "atomic-counters", atomic_counters },
	{ "sequential-store", sequential_store },
	{ "full-fence", full_fence },
	{ "lock-each-item", lock_each_item },
	{ "atomic-references", atomic_references },
	{ "mark-without-test", mark_without_test },
	{ 0 },
};
