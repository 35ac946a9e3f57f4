/* Mappings whose place is left to the kernel. */
#include "scenario.h"

enum {
	HELD = 200,
	TURNS = 4000,
};

struct held {
	uint8_t *start;
	size_t pages;
};

static void check_and_mark(struct held old, struct held now, uint8_t mark)
{
	for (size_t page = 0; page < now.pages; page++) {
		CHECK_EQUAL(now.start[page * PAGE], page < old.pages ? mark : 0);
		now.start[page * PAGE] = mark;
	}
}

SCENARIO(mappings_never_overlap_and_their_places_are_used_again)
{
	struct held held[HELD] = { 0 };
	uintptr_t lowest = UINTPTR_MAX, highest = 0;
	unsigned seed = 1;

	for (int turn = 0; turn < TURNS; turn++) {
		size_t which = (size_t)rand_r(&seed) % HELD;
		struct held old = held[which], now = { NULL, (size_t)rand_r(&seed) % 8 };

		if (old.pages && now.pages)
			now.start = mremap(old.start, old.pages * PAGE, now.pages * PAGE,
					   MREMAP_MAYMOVE);
		else if (now.pages)
			now.start = map_pages(now.pages, RW);
		else if (old.pages)
			CHECK(!munmap(old.start, old.pages * PAGE));
		CHECK(now.start != MAP_FAILED);
		check_and_mark(old, now, (uint8_t)(which + 1));
		held[which] = now;
		if (now.pages && (uintptr_t)now.start < lowest)
			lowest = (uintptr_t)now.start;
		if ((uintptr_t)now.start > highest)
			highest = (uintptr_t)now.start;
	}
	CHECK(highest - lowest < 16 << 20);
}
