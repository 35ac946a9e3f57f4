#include "model/round_stores.h"

void round_stores_start(struct round_stores *stores)
{
	stores->count = stores->earlier_count = 0;
	for (size_t i = 0; i < COUNT_OF(stores->newest); i++)
		stores->newest[i] = NO_STORE;
}

uint16_t round_stores_add(struct round_stores *stores, uint64_t pc, uint64_t address)
{
	uint16_t *newest = SLOT_FOR(stores->newest, address);

	if (stores->count == ROUND_STORE_LIMIT)
		return NO_STORE;
	stores->items[++stores->count] = (struct round_store){ address, (uint32_t)pc, *newest };
	return *newest = stores->count;
}

uint16_t round_stores_at(const struct round_stores *stores, uint64_t address)
{
	uint16_t number = *SLOT_FOR(stores->newest, address);

	while (number != NO_STORE && stores->items[number].address != address)
		number = stores->items[number].older;
	return number;
}

/*
 * It is the same run of the same instruction, wherever that has stored. Runs are counted from the
 * end, since an inner loop's vary in number. Another way round may only have the address in common.
 */
uint16_t round_stores_stand_in(const struct round_stores *stores, uint16_t earlier)
{
	const struct round_store *items = stores->items;
	size_t runs_after = 0;

	for (size_t i = earlier + 1U; i <= stores->earlier_count; i++)
		runs_after += items[i].pc == items[earlier].pc;
	for (uint16_t i = stores->count; i > stores->earlier_count; i--)
		if (items[i].pc == items[earlier].pc && !runs_after--)
			return i;

	uint16_t newest = round_stores_at(stores, items[earlier].address);

	return newest > stores->earlier_count ? newest : NO_STORE;
}
