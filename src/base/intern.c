#include "base/intern.h"

#include <string.h>

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

uint64_t intern_hash(const char *bytes, size_t length)
{
	uint64_t hash = length;
	uint64_t word;

	for (; length >= sizeof(word); bytes += sizeof(word), length -= sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		hash = mix(hash, word);
	}
	word = 0;
	for (size_t i = 0; i < length; i++)
		word = word << 8 | (unsigned char)bytes[i];
	return mix(mix(hash, word), 0);
}

static bool same_key(const struct intern_key *a, const struct intern_key *b)
{
	return a->hash == b->hash && a->length == b->length &&
	       (!a->length || !memcmp(a->bytes, b->bytes, a->length));
}

/* The slot that holds `key`, or the free one where it belongs. */
static uint32_t *find_slot(const struct intern *table, const struct intern_key *key)
{
	for (uint64_t probe = key->hash;; probe++) {
		uint32_t *slot = &table->slots[probe & (table->slot_count - 1)];

		if (!*slot || same_key(&table->keys.items[*slot - 1], key))
			return slot;
	}
}

static struct tally_error *grow(struct intern *table)
{
	size_t slot_count = MAX(table->slot_count * 2, 16);
	uint32_t *slots = table->keys.count < INT32_MAX ? calloc(slot_count, sizeof(*slots)) : NULL;

	if (!slots)
		return error_no_memory();
	free(table->slots);
	table->slots = slots;
	table->slot_count = slot_count;
	for (size_t i = 0; i < table->keys.count; i++)
		*find_slot(table, &table->keys.items[i]) = (uint32_t)i + 1;
	return NULL;
}

struct tally_error *intern_add(struct intern *table, const void *bytes, size_t length,
			       size_t *number)
{
	struct intern_key key = { bytes, length, intern_hash(bytes, length) };

	if (table->keys.count * 2 >= table->slot_count)
		TRY(grow(table));

	uint32_t *slot = find_slot(table, &key);

	if (!*slot) {
		key.bytes = arena_strndup(&table->storage, bytes, length);
		if (!key.bytes)
			return error_no_memory();
		TRY(array_push(&table->keys, key));
		*slot = (uint32_t)table->keys.count;
	}
	*number = *slot - 1;
	return NULL;
}

bool intern_find(const struct intern *table, const void *bytes, size_t length, size_t *number)
{
	struct intern_key key = { bytes, length, intern_hash(bytes, length) };
	uint32_t found = table->slot_count ? *find_slot(table, &key) : 0;

	if (found)
		*number = found - 1;
	return found != 0;
}

void intern_free(struct intern *table)
{
	array_free(&table->keys);
	free(table->slots);
	arena_free(&table->storage);
	*table = (struct intern){ 0 };
}
