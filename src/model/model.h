/*
 * One thread's caches, predictor and clock, which a trace is run through. Nothing in this folder
 * knows an architecture or calls a library. docs/models.md has the rules in prose.
 */
#pragma once

#include "model/first_level.h"
#include "model/loops.h"
#include "model/lru.h"
#include "model/overlap.h"
#include "model/predictor.h"
#include "model/streams.h"

struct model;

/* For whoever wants to know where events happen. */
struct model_listener {
	/* A unit's first steps have run, and have added their unit_share() of three events. */
	void (*ran)(struct model *model, const struct unit *unit, size_t step_count);

	/* All else. */
	void (*heard)(struct model *model, struct moment at, enum model_event event,
		      uint64_t amount);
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
	const char *units;
	struct address_alias alias;
	const struct model_listener *listener; /* or NULL */
	void *context;                         /* the listener's */
};

struct model {
	uint64_t counts[MODEL_EVENT_COUNT]; /* that of ticks is the clock, at a unit's start */
	uint64_t progress;                  /* likewise; see struct unit */
	uint64_t uses;                      /* of first-level lines */
	uint64_t last_fetch_miss;
	struct model_options options;
	const struct model_parameters *parameters;
	struct lru middle, last, pages;
	struct overlap overlap;
	struct streams streams;
	struct history history;
	struct loops loops;
	struct predictor predictor;
	struct first_level code, data;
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

/* Runs the next piece of the trace, which is of whole entries. */
void model_run(struct model *model, uint64_t *words, size_t count, struct piece_end end);

/* The units of the trace so far are about to lapse. */
void model_forget_units(struct model *model);

static inline uint64_t alias_apply(struct address_alias alias, uint64_t address)
{
	return address - alias.start < alias.size ? address - alias.start + alias.stand_in
						  : address;
}

/* For this folder. */

static inline void model_count(struct model *model, struct moment at, enum model_event event,
			       uint64_t amount)
{
	model->counts[event] += amount;
	if (model->options.listener && amount)
		model->options.listener->heard(model, at, event, amount);
}

static inline struct occasion model_occasion(const struct model *model, struct moment at)
{
	return (struct occasion){ model->parameters, &model->history, at,
				  (uint32_t)model->progress + moment_step(at)->length_before,
				  model->counts[MODEL_TICKS] + moment_step(at)->ticks_before };
}
