/* DWARF entries, such as compilation units or functions, by the link addresses that they cover. */
#pragma once

#include <elfutils/libdw.h>

#include "base/array.h"

struct die_range {
	uint64_t start;
	uint64_t end;
	Dwarf_Die die;
};

typedef ARRAY(struct die_range) die_ranges;

MUST_CHECK struct tally_error *die_ranges_add(die_ranges *ranges, Dwarf_Die *die);
void die_ranges_sort(die_ranges *ranges);

/* Once they are sorted. NULL if none covers any of those addresses. */
Dwarf_Die *die_ranges_find_any(const die_ranges *ranges, uint64_t start, uint64_t end);

static inline Dwarf_Die *die_ranges_find(const die_ranges *ranges, uint64_t address)
{
	return die_ranges_find_any(ranges, address, address + 1);
}
