/* Misses that no prefetcher foresees: waiting on one another, or free to overlap. */
#include "list.h"

static uint64_t walk_list(size_t bytes, size_t steps, bool shuffled)
{
	return list_sum(list_make(allocate(bytes), bytes / LINE, LINE, shuffled), steps);
}

static uint64_t shuffled_list_256_kib(bool slow)
{
	return walk_list(256 * KIB, 50000000, slow);
}

static uint64_t shuffled_list_4_mib(bool slow)
{
	return walk_list(4 * MIB, 25000000, slow);
}

static uint64_t shuffled_list_48_mib(bool slow)
{
	return walk_list(48 * MIB, 4000000, slow);
}

static uint64_t list_or_array(bool slow)
{
	const size_t count = KIB;
	struct node *nodes = allocate(count * sizeof(*nodes));
	const struct node *first = list_make(nodes, count, sizeof(*nodes), true);
	uint64_t sum = 0;

	for (int round = 0; round < 150000; round++)
		if (slow)
			sum += list_sum(first, count);
		else
			for (size_t i = 0; i < count; i++)
				sum += nodes[i].value;
	return sum;
}

static uint64_t one_chase_at_a_time(bool slow)
{
	enum {
		LISTS = 8
	};
	const size_t bytes = 4 * MIB, steps = 650000;
	const struct node *nodes[LISTS];
	uint64_t sum = 0;

	for (size_t list = 0; list < LISTS; list++)
		nodes[list] = list_make(allocate(bytes), bytes / LINE, LINE, true);
	for (size_t list = 0; slow && list < LISTS; list++)
		sum += list_sum(nodes[list], steps);
	for (size_t step = 0; !slow && step < steps; step++)
		for (size_t list = 0; list < LISTS; list++) {
			sum += nodes[list]->value;
			nodes[list] = nodes[list]->next;
		}
	return sum;
}

static uint64_t random_gather(bool slow)
{
	const size_t count = 512 * KIB, pitch = LINE / sizeof(uint32_t);
	const uint32_t *order = permutation(count, slow);
	uint32_t *records = allocate(count * LINE);
	uint64_t sum = 0;

	for (size_t i = 0; i < count; i++)
		records[i * pitch] = scramble(i);
	for (int round = 0; round < 60; round++)
		for (size_t i = 0; i < count; i++)
			sum += records[order[i] * pitch];
	return sum;
}

/* So much work follows each load that the processor cannot reach the next one by itself. */
static uint64_t no_prefetch(bool slow)
{
	const size_t count = 8 * MIB, ahead = 8;
	const uint32_t *table = random_words(count, UINT32_MAX);
	uint64_t sum = 0;

	for (uint64_t i = 0; i < 4000000; i++) {
		uint32_t value = table[scramble(i) % count];

		if (!slow)
			__builtin_prefetch(&table[scramble(i + ahead) % count]);
		for (int round = 0; round < 8; round++)
			value = scramble(value);
		sum += value;
	}
	return sum;
}

/* The same keys and probes, in slots that hold the key or that point to it. */
static uint64_t boxed_hash_table(bool slow)
{
	const uint32_t count = 256 * KIB, mask = 4 * count - 1, pitch = LINE / sizeof(uint32_t);
	uint32_t *slots = random_words(mask + 1, 1);
	uint32_t *boxes = slow ? allocate((size_t)(count + 1) * LINE) : NULL;
	uint64_t sum = 0;

	for (uint32_t key = 1; key <= count; key++) {
		uint32_t at = scramble(key) & mask;

		while (slots[at])
			at = (at + 1) & mask;
		slots[at] = slow ? key * pitch : key;
		if (slow)
			boxes[key * pitch] = key;
	}
	for (uint64_t i = 0; i < 6000000; i++) {
		uint32_t key = 1 + scramble(i) % count, at = scramble(key) & mask;

		while ((slow ? boxes[slots[at]] : slots[at]) != key)
			at = (at + 1) & mask;
		sum += at;
	}
	return sum;
}

struct tree {
	const struct tree *children[2];
	uint64_t key;
};

/* A complete search tree: the nodes lie level by level, or each in any line. */
static const struct tree *make_tree(unsigned levels, bool scattered)
{
	const size_t end = (size_t)1 << levels, pitch = scattered ? LINE : sizeof(struct tree);
	const uint32_t *place = permutation(end, scattered);
	char *memory = allocate(end * pitch);

	for (unsigned level = 0; level < levels; level++)
		for (size_t first = (size_t)1 << level, i = first; i < 2 * first; i++) {
			struct tree *node = (void *)(memory + place[i] * pitch);

			node->key = (2 * (i - first) + 1) << (levels - 1 - level);
			for (size_t side = 0; side < 2 && 2 * i < end; side++)
				node->children[side] =
					(void *)(memory + place[2 * i + side] * pitch);
		}
	return (void *)(memory + place[1] * pitch);
}

static uint64_t scattered_tree(bool slow)
{
	const unsigned levels = 18;
	const struct tree *root = make_tree(levels, slow);
	uint64_t sum = 0;

	for (uint64_t i = 0; i < 1200000; i++) {
		uint64_t key = scramble(i) >> (32 - levels);

		for (const struct tree *node = root; node; node = node->children[key > node->key])
			sum += node->key;
	}
	return sum;
}

/* The same look-ups in a large sorted array, in the keys' order or in any. */
static uint64_t unordered_searches(bool slow)
{
	const size_t count = 2 * MIB, queries = 256 * KIB;
	const uint32_t *keys = permutation(count, false), *order = permutation(queries, slow);
	uint64_t sum = 0;

	for (size_t i = 0; i < 5 * queries; i++) {
		size_t low = 0, key = order[i % queries] * (count / queries);

		for (size_t half = count / 2; half; half /= 2)
			low += keys[low + half] <= key ? half : 0;
		sum += low;
	}
	return sum;
}

const struct pair pointer_pairs[] = {
	{ "shuffled-list-256-kib", shuffled_list_256_kib },
	{ "shuffled-list-4-mib", shuffled_list_4_mib },
	{ "shuffled-list-48-mib", shuffled_list_48_mib },
	{ "list-or-array", list_or_array },
	{ "one-chase-at-a-time", one_chase_at_a_time },
	{ "random-gather", random_gather },
	{ "boxed-hash-table", boxed_hash_table },
	{ "no-prefetch", no_prefetch },
	{ "unordered-searches", unordered_searches },
	{ "scattered-tree", scattered_tree },
	{ 0 },
};
