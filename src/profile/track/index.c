#include "profile/track/index.h"

enum {
	FIRST_CAPACITY = 64
};

struct tally_error *index_grow(struct index *index)
{
	struct index grown = { .count = index->count,
			       .capacity = MAX(2 * index->capacity, FIRST_CAPACITY) };

	if (grown.capacity > INT32_MAX ||
	    !(grown.slots = calloc(grown.capacity, sizeof(*grown.slots))))
		return error_no_memory();
	for (size_t i = 0; i < index->capacity; i++) {
		uint32_t probe = index->slots[i].hash;

		if (!index->slots[i].number)
			continue;
		while (index_slot(&grown, probe)->number)
			probe++;
		*index_slot(&grown, probe) = index->slots[i];
	}
	free(index->slots);
	*index = grown;
	return NULL;
}

void index_free(struct index *index)
{
	free(index->slots);
	*index = (struct index){ 0 };
}
