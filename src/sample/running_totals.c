#include "sample/running_totals.h"

#define ALL_THREADS UINT64_MAX

static struct tally_error *find_slot(struct running_totals *totals, uint64_t id, uint64_t tid,
				     size_t *slot)
{
	const uint64_t key[] = { id, tid };

	TRY(intern_add(&totals->keys, key, sizeof(key), slot));
	return array_resize(&totals->values, totals->keys.keys.count);
}

struct tally_error *running_totals_apply(struct running_totals *totals, const struct record *sample,
					 uint8_t *bytes)
{
	const struct sample_counters *counters = &sample->sample.counters;
	/* A plan reads just a value and an id for each event. */
	uint8_t *value = bytes + (counters->words.bytes - bytes);

	for (size_t i = 0; i < counters->count; i++, value += 2 * sizeof(uint64_t)) {
		struct sample_counter counter = sample_counter(&sample->sample, i);
		size_t own, all;

		TRY(find_slot(totals, counter.id, (uint32_t)sample->tid, &own));
		TRY(find_slot(totals, counter.id, ALL_THREADS, &all));

		uint64_t *values = totals->values.items;

		/* A count that fell is that of a new thread with an old one's number. */
		values[all] += counter.value - (counter.value < values[own] ? 0 : values[own]);
		values[own] = counter.value;
		memcpy(value, &values[all], sizeof(values[all]));
	}
	return NULL;
}

void running_totals_free(struct running_totals *totals)
{
	intern_free(&totals->keys);
	array_free(&totals->values);
}
