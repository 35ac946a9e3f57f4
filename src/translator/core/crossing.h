/*
 * A crossing is a call, a return, or any other way into another function. Translated code logs
 * each at thread.crossing_head, once it has been made.
 *
 * Where the trace's head is only a clock, its low bits are the next one's offset from the thread
 * instead. That keeps one crossing from waiting for the last one's store, and the code short.
 */
#pragma once

#include "base/macros.h"

enum {
	CROSSING_KIND_BITS = 2,
	CLOCK_SHIFT = 16,
};

enum crossing_kind {
	CROSSING_CALL,
	CROSSING_RETURN,
	CROSSING_JUMP,
	CROSSING_COMPUTED_JUMP,
};

/* How the stack pointer has been set, other than from itself or the frame pointer. */
enum stack_load {
	LOAD_NONE,
	LOAD_FROM_REGISTER, /* as compilers do too, for arrays of variable length */
	LOAD_FROM_MEMORY,
};

struct crossing {
	uint32_t label; /* the probe's word: the tool's own number, above an enum crossing_kind */

	/*
	 * These two are set beforehand. Code that loads the stack pointer notes its enum
	 * stack_load, and clears `goes_on`. Without that, ran_out() is called once the rest is
	 * written.
	 */
	uint16_t load;
	uint16_t goes_on;
	uint64_t sp;
	uint64_t trace_head;
	uint64_t target; /* 0 unless the branch is indirect */
};

static inline enum crossing_kind crossing_kind_of(uint32_t label)
{
	return label % (1U << CROSSING_KIND_BITS);
}
