/*
 * A unit is a stretch of code that only its last instruction leaves, made ready for the model. A
 * trace has an entry for each time it runs: a header that names it, and the words that it captures.
 *
 * No count depends on where code is cut into units, or a trace into pieces. Every rule is about
 * instructions, and what a unit sums up only saves time.
 */
#pragma once

#include "model/parameters.h"

enum {
	UNIT_STEP_LIMIT = 24,
	POSITION_BITS = 5,
	UNIT_ACCESS_LIMIT = UNIT_STEP_LIMIT * USE_LIMIT,
	UNIT_SIZE_LIMIT = 2048,
	CAPTURE_LIMIT = 9 * UNIT_STEP_LIMIT, /* all gathers; it must fit a byte */

	/*
	 * What an instruction adds to a model's progress, with a small hash of its address on top.
	 * So a difference says about how long a path was, and tells it from others.
	 */
	STEP_PROGRESS = 1 << 24,
};

/* A word of an entry. A step that repeats has its addresses, and then those of enum repeat_word. */
struct capture {
	struct address_form form;
	uint8_t position; /* of its step */
	bool after;
	uint8_t vector_words; /* from this on, so many are the vector register `form.index`; or 0 */
};

enum repeat_word {
	COUNT_BEFORE,
	COUNT_AFTER,
	ADDRESS_AFTER, /* of its first access */
};

struct capture_list {
	size_t count;
	struct capture items[CAPTURE_LIMIT];
};

struct access {
	int64_t displacement;
	uint8_t word;  /* of the entry, to add that to; or 0 for none */
	uint8_t reach; /* from its first byte to its last */
	uint8_t kind;
	uint8_t position : POSITION_BITS;
	bool picks_bit : 1; /* then `word` has the bit's number */
	bool has_base : 1;  /* and then the next word is the one to add to */
} __attribute__((packed, aligned(4)));

_Static_assert(UNIT_STEP_LIMIT <= 1 << POSITION_BITS, "a position fits");

/* For a step that repeats: the registers whose values are COUNT_AFTER and ADDRESS_AFTER. */
struct repeat_gauges {
	uint8_t counter : 5;
	bool are_narrow : 1;
	uint8_t address : 5;
	bool in_thread_data : 1;
};

struct gather_words {
	uint8_t first;
	uint8_t count : 5; /* of indices */
	uint8_t shift : 2;
	bool are_wide : 1;
};

/* Steps take much of a large program's memory, and this is half as long as a bit for each lane. */
struct few_lanes {
	uint16_t low;
	uint8_t other; /* its number plus one; or 0 */
} __attribute__((packed));

struct unit_step {
	uint32_t ticks_before : 22;
	uint32_t offset : 10;
	uint32_t progress_before;
	uint64_t reads : LANE_COUNT;
	struct few_lanes addresses_with;
	struct few_lanes writes;
	uint8_t class;
	uint8_t first_access;
	union {
		struct repeat_gauges gauges;
		struct gather_words indices;
	};
} __attribute__((packed, aligned(4)));

/* One more step marks the end, and the accesses follow that. */
struct unit {
	uint64_t pc;
	uint8_t flow;
	uint8_t step_count;
	uint8_t word_count;
	struct unit_step steps[];
};

/* An entry's header is the offset, in bytes, of its unit's slot in a table of them. */
struct unit_slot {
	const void *routine; /* for whoever runs traces more quickly than model_run_entry() */
	uint32_t signature;  /* of the unit's address, as a target */
	uint32_t offset;     /* of the unit, in bytes, from the start of the table */
};

struct unit_rules {
	const struct model_parameters *parameters;
	unsigned parts;
};

/* Accesses share a word for as long as its registers keep their values, or move by known steps. */
struct unit_layout {
	struct capture_list *captures;
	struct word_state {
		bool is_current;
		int32_t drift;
	} words[CAPTURE_LIMIT];
	uint8_t index_words[UNIT_STEP_LIMIT]; /* the first, of each gather */
	struct access accesses[UNIT_ACCESS_LIMIT];
	size_t access_count;
};

/* Lists what its entries must hold. False if the code can be left out of the trace. */
bool unit_lay_out(struct unit_layout *layout, const struct unit_rules *rules,
		  const struct operation *steps, size_t count, struct capture_list *captures);

/* Writes up to UNIT_SIZE_LIMIT bytes, and returns how many. */
size_t unit_make(struct unit *unit, const struct unit_rules *rules,
		 const struct unit_layout *layout, uint64_t pc, const struct operation *steps,
		 size_t count);

/* What its first steps always add to the ticks, the loads or the stores. */
uint64_t unit_share(const struct unit *unit, enum model_event event, size_t step_count);

static inline uint64_t lane_bits(struct few_lanes lanes)
{
	return lanes.low | UINT64_C(1) << lanes.other >> 1;
}

static inline uint64_t unit_progress(const struct unit *unit, size_t step_count)
{
	return unit->steps[step_count].progress_before;
}

static inline uint64_t unit_end(const struct unit *unit)
{
	return unit->pc + unit->steps[unit->step_count].offset;
}

static inline const struct access *unit_accesses(const struct unit *unit)
{
	return (const void *)(unit->steps + unit->step_count + 1);
}

static inline const struct access *step_accesses(const struct unit *unit, size_t position)
{
	return unit_accesses(unit) + unit->steps[position].first_access;
}

#define step_for_each_access(access, unit, position)                          \
	for (const struct access *(access) = step_accesses(unit, position),   \
				 *end_ = step_accesses(unit, (position) + 1); \
	     (access) < end_; (access)++)

/* For a step that repeats: the word of the entry where those of enum repeat_word start. */
static inline size_t unit_repeat_word(const struct unit *unit, size_t position)
{
	return step_accesses(unit, position + 1)[-1].word + 1U;
}

static inline const struct unit *entry_unit(const struct unit_slot *slots, const uint64_t *entry)
{
	const char *start = (const char *)slots;

	return (const void *)(start +
			      ((const struct unit_slot *)(const void *)(start + (uint32_t)*entry))
				      ->offset);
}

/* Once it has been run, the header's high half says how many steps at the end were not. */
static inline size_t entry_steps(const struct unit *unit, const uint64_t *entry)
{
	return unit->step_count - (*entry >> 32);
}

/* In bytes, to the word of the access's size that holds its bit. */
static inline uint64_t distance_to_bit(const struct access *access, uint64_t number)
{
	unsigned unused = 56 - 8U * access->reach;

	return (uint64_t)((int64_t)(number << unused) >> unused >> 3) & ~(uint64_t)access->reach;
}

static inline uint64_t entry_address(const uint64_t *entry, const struct access *access)
{
	uint64_t word = access->word ? entry[access->word] : 0;

	if (access->picks_bit)
		word = distance_to_bit(access, word) +
		       (access->has_base ? entry[access->word + 1] : 0);
	return word + (uint64_t)access->displacement;
}
