/*
 * One thread's caches, predictor and clock, which a trace is run through. Nothing in this folder
 * knows an architecture or calls a library. docs/models.md has the rules in prose.
 */
#pragma once

#include "model/backlog.h"
#include "model/first_level.h"
#include "model/fresh_pages.h"
#include "model/loops.h"
#include "model/lru.h"
#include "model/overlap.h"
#include "model/predictor.h"
#include "model/streams.h"

enum {
	MIDDLE_QUEUES = 64, /* one for each line of a page */
	ALIAS_GRAIN = 4096, /* an alias moves addresses by a multiple of this */
};

struct model;

/* For whoever wants to know where events happen. */
struct model_listener {
	/* An entry's first steps have run, and have added their unit_share() of three events. */
	void (*ran)(struct model *model, const uint64_t *entry, size_t step_count);

	/* All else, of the events that have a bit here. */
	unsigned events;
	void (*heard)(struct model *model, const struct moment *at, enum model_event event,
		      uint64_t amount);

	/*
	 * NULL; or for a model with PART_LAST and without PART_PAGES, which then neither counts nor
	 * tells any miss. Its backlog has filled within this entry, and is to be emptied.
	 */
	void (*is_behind)(struct model *model, const uint64_t *entry);
};

/* Addresses that differ from run to run, and those that are to stand for them. */
struct address_alias {
	uint64_t start;
	uint64_t size;
	uint64_t stand_in;
};

struct model_options {
	struct model_setup setup; /* a valid one */
	unsigned parts;
	bool modifies_as_store; /* one that loads and then stores misses as a store, and not a load
				 */
	const struct unit_slot *slots;
	struct address_alias alias;
	struct fresh_pages *fresh_pages;       /* the process's, for PART_TIME */
	const struct model_listener *listener; /* or NULL */
	void *context;                         /* the listener's */

	/* NULL, or what runs each entry's routine until it comes to the `last_routine`. */
	void (*replay)(struct model *model, const uint64_t *entry);
	const void *last_routine;
};

struct model {
	struct way nowhere; /* this and the next come first, where short code can reach them */
	struct first_level data;
	uint64_t progress; /* this and the next: at a unit's start */
	uint64_t issued;   /* ticks that instructions cost in themselves; `counts` has the waits */
	uint64_t next_use; /* of a first-level line */
	char *sums;        /* the listener's: where routines add for it */
	unsigned told;     /* the listener's events */
	bool has_backlog;
	bool is_usual;
	uint64_t counts[MODEL_EVENT_COUNT];
	struct unit_slot onward; /* it stands for what follows a piece */
	struct model_options options;
	const struct model_parameters *parameters;
	struct fetch_miss {
		uint64_t line;
		uint64_t step; /* its entry's place, and its position */
		unsigned missed;
	} last_fetch_miss;
	uint64_t kernel_ticks; /* off the clock, since a race decides which thread has a fault */
	uint64_t page_note; /* never 0; in the TLB, of the pages that are known not to be fresh */
	uint64_t scattered_misses;
	uint32_t middle_fills[MIDDLE_QUEUES];
	struct lru last, pages;
	struct predictor predictor;
	struct overlap overlap;
	struct streams streams;
	struct history history;
	struct loops loops;
	struct backlog backlog;
	struct first_level code;
};

/* How the last entry of a piece ends. */
struct piece_end {
	uint64_t next_pc;
	size_t steps_left; /* that have not run */
	bool is_midway;    /* the first of those repeats, and its words say how far it has come */
};

size_t model_size(const struct model_options *options);

/* In model_size() bytes of zeroes. Its caches are empty. */
struct model *model_start(void *memory, const struct model_options *options);

/*
 * Runs the next piece of the trace, which is of whole entries. It needs one word more as room.
 * With PART_TIME the model looks back, and so the piece must lie where history_next_piece() says.
 */
void model_run(struct model *model, uint64_t *words, size_t count, struct piece_end end);

/* One entry of that piece, step by step; and all after its accesses. Both return the next. */
const uint64_t *model_run_entry(struct model *model, const uint64_t *entry);
const uint64_t *model_end_entry(struct model *model, const uint64_t *entry);

/* Fills in the backlog's misses, and returns its odometer. It is empty from then on. */
uint64_t model_take_backlog(struct model *model);

/* For model_count_in_kernel(); 0 unless the model keeps time. */
uint64_t model_ticks_in_kernel(const struct model_options *options, struct kernel_work work);

/* The same for a change that the thread has made. `model` is its own, if it has one yet. */
uint64_t model_change_pages(const struct model_options *options, struct model *model,
			    struct page_change change);

static inline bool model_wants_backlog(const struct model_options *options)
{
	return options->listener && options->listener->is_behind;
}

/* At a unit's start. */
static inline uint64_t model_clock(const struct model *model)
{
	return model->issued + model->counts[MODEL_TICKS];
}

/* What the last level is asked for is what the first has missed, and is not counted twice. */
static inline uint64_t model_total(const struct model *model, enum model_event event)
{
	const uint64_t *counts = model->counts;

	switch (event) {
	case MODEL_TICKS:
		return model_clock(model) + model->kernel_ticks;
	case MODEL_LAST_LOADS:
		return counts[MODEL_LOAD_MISSES];
	case MODEL_LAST_STORES:
		return counts[MODEL_STORE_MISSES];
	case MODEL_LAST_REFERENCES:
		return counts[MODEL_LOAD_MISSES] + counts[MODEL_STORE_MISSES] +
		       counts[MODEL_FETCH_MISSES];
	default:
		return counts[event];
	}
}

/* The units of the trace so far are about to lapse. */
void model_forget_units(struct model *model);

static inline bool alias_covers(struct address_alias alias, uint64_t address)
{
	return address - alias.start < alias.size;
}

static inline uint64_t alias_apply(struct address_alias alias, uint64_t address)
{
	return alias_covers(alias, address) ? address - alias.start + alias.stand_in : address;
}

/* A spot is a moment whose unit has not been looked up. */

struct spot {
	const uint64_t *entry;
	size_t position;
};

static inline struct moment model_moment(const struct model *model, struct spot at)
{
	return (struct moment){ at.entry, entry_unit(model->options.slots, at.entry), at.position };
}

static inline bool model_follows_fetch_miss(const struct model *model, uint64_t line, uint32_t size)
{
	return line == model->last_fetch_miss.line + size;
}

static inline void model_tell(struct model *model, struct spot at, enum model_event event,
			      uint64_t amount)
{
	if (!(model->told >> event & 1) || !amount)
		return;

	struct moment moment = model_moment(model, at);

	model->options.listener->heard(model, &moment, event, amount);
}

static inline void model_count(struct model *model, struct spot at, enum model_event event,
			       uint64_t amount)
{
	model->counts[event] += amount;
	model_tell(model, at, event, amount);
}

static inline void model_count_in_kernel(struct model *model, struct spot at, uint64_t ticks)
{
	model->kernel_ticks += ticks;
	model_tell(model, at, MODEL_TICKS, ticks);
}

struct occasion model_occasion(const struct model *model, struct spot at);
