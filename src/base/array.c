#include "base/array.h"

#include <string.h>

enum {
	SMALLEST_CAPACITY = 4
};

struct tally_error *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	if (wanted <= *capacity)
		return NULL;

	size_t grown = MAX(MAX(wanted, SMALLEST_CAPACITY), *capacity * 2);
	void *storage;

	memcpy(&storage, items, sizeof(storage));
	storage = reallocarray(storage, grown, item_size);
	if (!storage)
		return error_no_memory();
	memcpy(items, &storage, sizeof(storage));
	*capacity = grown;
	return NULL;
}

struct tally_error *array_set_count(void *items, size_t *count, size_t *capacity, size_t wanted,
				    size_t item_size)
{
	TRY(array_grow(items, capacity, wanted, item_size));
	if (wanted > *count) {
		char *storage;

		memcpy(&storage, items, sizeof(storage));
		memset(storage + *count * item_size, 0, (wanted - *count) * item_size);
	}
	*count = wanted;
	return NULL;
}
