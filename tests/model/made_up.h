/* A made-up program for a made-up processor, what it does when it runs, and its trace. */
#pragma once

#include "model/model.h"

enum {
	PROGRAM_LENGTH = 400,
	RUN_LENGTH = 40000,
	MADE_UP_REGISTERS = 8,
};

struct made_up {
	struct operation steps[PROGRAM_LENGTH];
	uint64_t pcs[PROGRAM_LENGTH + 1];
	size_t targets[PROGRAM_LENGTH];
	struct state {
		size_t index;
		uint64_t registers[MADE_UP_REGISTERS];
	} states[RUN_LENGTH + 1]; /* before each step that it runs, and after the last */
};

/* To be freed. */
struct made_up *made_up_run(uint64_t seed);

uint64_t made_up_address(const struct state *state, struct address_form form);

static inline uint64_t made_up_use_address(const struct state *state, const struct memory_use *use)
{
	return made_up_address(state, use->form) + (uint64_t)use->displacement;
}

/* How a trace comes to be cut up, and run. None of it may bear on a count. */
struct cutting {
	uint64_t seed;
	size_t longest_unit;
	size_t longest_piece; /* in entries */
	bool interrupts;      /* units are left midway now and then */
	bool has_routines;
	bool listens; /* and checks that it has been told of every count */
};

/* `events` has a bit for each that is wanted. */
void made_up_count(const struct made_up *program, struct model_setup setup, unsigned events,
		   struct cutting cutting, uint64_t counts[MODEL_EVENT_COUNT]);

/* A trace of its first steps, and where each of them lies. Both last until the next call here. */
struct history made_up_trace(const struct made_up *program, size_t longest_unit,
			     struct moment *moments, size_t count);
