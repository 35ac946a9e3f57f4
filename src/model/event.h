/* What a trace yields, and which parts of the model each of those needs. */
#pragma once

enum model_event {
	MODEL_STRING_BYTES, /* the one that is exact */
	MODEL_TICKS,
	MODEL_BRANCH_MISSES,
	MODEL_LOADS,
	MODEL_LOAD_MISSES,
	MODEL_STORES,
	MODEL_STORE_MISSES,
	MODEL_FETCH_MISSES,
	MODEL_LAST_LOADS, /* these six are of the last-level cache */
	MODEL_LAST_LOAD_MISSES,
	MODEL_LAST_STORES,
	MODEL_LAST_STORE_MISSES,
	MODEL_LAST_REFERENCES,
	MODEL_LAST_MISSES,
	MODEL_PAGE_MISSES, /* of loads, in the TLB */
	MODEL_EVENT_COUNT,
};

enum {
	TICKS_PER_CYCLE = 16
};

enum model_part {
	PART_STRINGS = 1 << 0,
	PART_ACCESSES = 1 << 1, /* counting them */
	PART_DATA = 1 << 2,     /* this and the next: the first-level caches */
	PART_CODE = 1 << 3,
	PART_LAST = 1 << 4,
	PART_PAGES = 1 << 5,
	PART_BRANCHES = 1 << 6,
	PART_TIME = 1 << 7,
};

/* `events` has a bit for each. */
static inline unsigned model_parts_for(unsigned events)
{
	enum {
		DATA = PART_STRINGS | PART_DATA,
		LAST = DATA | PART_CODE | PART_LAST,
	};
	static const unsigned char needs[MODEL_EVENT_COUNT] = {
		[MODEL_STRING_BYTES] = PART_STRINGS,
		[MODEL_TICKS] = LAST | PART_PAGES | PART_BRANCHES | PART_TIME,
		[MODEL_BRANCH_MISSES] = PART_BRANCHES,
		[MODEL_LOADS] = PART_STRINGS | PART_ACCESSES,
		[MODEL_LOAD_MISSES] = DATA,
		[MODEL_STORES] = PART_STRINGS | PART_ACCESSES,
		[MODEL_STORE_MISSES] = DATA,
		[MODEL_FETCH_MISSES] = PART_CODE,
		[MODEL_LAST_LOADS] = DATA,
		[MODEL_LAST_LOAD_MISSES] = LAST,
		[MODEL_LAST_STORES] = DATA,
		[MODEL_LAST_STORE_MISSES] = LAST,
		[MODEL_LAST_REFERENCES] = DATA | PART_CODE,
		[MODEL_LAST_MISSES] = LAST,
		[MODEL_PAGE_MISSES] = DATA | PART_PAGES,
	};
	unsigned parts = 0;

	for (unsigned event = 0; event < MODEL_EVENT_COUNT; event++)
		parts |= events >> event & 1 ? needs[event] : 0;
	return parts;
}
