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
	UNIT_STEP_LIMIT = 32,
	UNIT_ACCESS_LIMIT = UNIT_STEP_LIMIT * USE_LIMIT,
	UNIT_ALIGNMENT = 32,
	UNIT_NUMBER_LIMIT = 1 << 23,
	UNIT_SIZE_LIMIT = 4096,
	CAPTURE_LIMIT = 5 * UNIT_STEP_LIMIT,
	REPEAT_LENGTH = 32, /* how many instructions one that repeats counts as, in a window */
};

/* A word of an entry. A step that repeats has its addresses, and then those of enum repeat_word. */
struct capture {
	struct address_form form;
	uint8_t position; /* of its step */
	bool after;
};

enum repeat_word {
	COUNT_BEFORE,
	COUNT_AFTER,
	ADDRESS_AFTER, /* of its first access */
	REPEAT_WORDS,
};

struct capture_list {
	size_t count;
	struct capture items[CAPTURE_LIMIT];
};

struct access {
	int64_t displacement;
	uint8_t word;  /* of the entry, to add that to. For a constant address it is the header */
	uint8_t reach; /* from its first byte to its last */
	uint8_t kind;
	uint8_t position;
	uint8_t first; /* this and the next, of a touch: the accesses that it stands for */
	uint8_t end;
};

/* For a step that repeats: the registers whose values are COUNT_AFTER and ADDRESS_AFTER. */
struct repeat_gauges {
	uint8_t counter : 5;
	bool are_narrow : 1;
	uint8_t address : 5;
	bool in_thread_data : 1;
};

struct unit_step {
	uint32_t reads;
	uint32_t addresses_with;
	uint32_t writes;
	uint32_t ticks_before;
	uint16_t offset;
	uint16_t length_before; /* in instructions */
	uint8_t class;
	uint8_t first_access;
	struct repeat_gauges gauges;
};

/*
 * If every touch hits, so does every access, and the cache is left as they would leave it. After
 * the touches come the accesses, and then the steps, with one more that marks the end.
 */
struct unit {
	uint64_t pc;
	uint64_t progress; /* its length in instructions, and above 32 bits a hash of them */
	uint32_t ticks;
	uint32_t signature; /* as a target */
	uint32_t key;       /* of its branch */
	uint32_t onward;    /* the signature of what follows it */
	uint16_t size;
	uint8_t flow;
	bool is_unusual; /* its touches do not say it all */
	uint8_t loads;
	uint8_t stores;
	uint8_t step_count;
	uint8_t touch_count;
	uint8_t access_count;
	uint8_t word_count;
	struct access touches[];
};

struct unit_rules {
	const struct model_parameters *parameters;
	unsigned parts;
	struct cache_shape data_cache;
};

/* Accesses share a word for as long as its registers keep their values, or move by known steps. */
struct unit_layout {
	struct capture_list *captures;
	struct word_state {
		bool is_current;
		int32_t drift;
	} words[CAPTURE_LIMIT];
	struct access accesses[UNIT_ACCESS_LIMIT];
	size_t access_count;
};

/* Lists what its entries must hold. False if the code can be left out of the trace. */
bool unit_lay_out(struct unit_layout *layout, const struct unit_rules *rules,
		  const struct operation *steps, size_t count, struct capture_list *captures);

/* Writes up to UNIT_SIZE_LIMIT bytes, and returns how many. */
size_t unit_make(struct unit *unit, const struct unit_rules *rules,
		 const struct unit_layout *layout, uint32_t number, uint64_t pc,
		 const struct operation *steps, size_t count);

/* A unit lies `number` times its alignment from the start of them all. */
static inline uint32_t entry_header(uint32_t number, size_t captures)
{
	return number << 8 | (uint32_t)(captures + 1);
}

static inline size_t entry_words(const uint64_t *entry)
{
	return (uint8_t)*entry;
}

static inline const struct unit *entry_unit(const char *units, const uint64_t *entry)
{
	return (const void *)(units + (size_t)((uint32_t)*entry >> 8) * UNIT_ALIGNMENT);
}

/* The header's high half says how many steps, at the end, have not been run. */
static inline size_t entry_steps(const struct unit *unit, const uint64_t *entry)
{
	return unit->step_count - (*entry >> 32);
}

static inline uint64_t entry_address(const uint64_t *entry, const struct access *access)
{
	return (access->word ? entry[access->word] : (uint32_t)*entry) +
	       (uint64_t)access->displacement;
}

static inline const struct access *unit_accesses(const struct unit *unit)
{
	return unit->touches + unit->touch_count;
}

static inline const struct unit_step *unit_steps(const struct unit *unit)
{
	return (const void *)(unit_accesses(unit) + unit->access_count);
}

/* For a step that repeats: the word of the entry where those of enum repeat_word start. */
static inline size_t unit_repeat_word(const struct unit *unit, size_t position)
{
	return unit_accesses(unit)[unit_steps(unit)[position + 1].first_access - 1].word + 1U;
}

/* What its first steps always add to the ticks, the loads or the stores. */
uint64_t unit_share(const struct unit *unit, enum model_event event, size_t step_count);

/* What the first steps add to the model's progress. */
uint64_t unit_progress(const struct unit *unit, size_t step_count);
