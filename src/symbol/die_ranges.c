#include "symbol/die_ranges.h"

struct tally_error *die_ranges_add(die_ranges *ranges, Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		/* Code that the linker dropped is left at address 0. */
		if (start && start < end)
			TRY(array_push(ranges, (struct die_range){ start, end, *die }));
	return NULL;
}

static int compare_starts(const void *a, const void *b)
{
	return COMPARE(((const struct die_range *)a)->start, ((const struct die_range *)b)->start);
}

void die_ranges_sort(die_ranges *ranges)
{
	array_sort(ranges, compare_starts);
}

/* Those that overlap are equal. */
static int compare_ranges(const void *left, const void *right)
{
	const struct die_range *a = left, *b = right;

	return a->end <= b->start ? -1 : a->start >= b->end;
}

Dwarf_Die *die_ranges_find_any(const die_ranges *ranges, uint64_t start, uint64_t end)
{
	if (!ranges->count)
		return NULL;

	struct die_range *range = bsearch(&(struct die_range){ start, end }, ranges->items,
					  ranges->count, sizeof(*range), compare_ranges);

	return range ? &range->die : NULL;
}
