/* A call chain from a sample's user registers and its copy of the stack, by DWARF's rules. */
#pragma once

#include "symbol/symbol.h"

enum unwind_machine {
	UNWIND_X86_64,
	UNWIND_ARM64,
};

struct unwind_sample {
	enum unwind_machine machine;
	uint64_t register_mask; /* the event's sample_regs_user */
	const void *registers;  /* 8 little-endian bytes for each bit of it, at any alignment */
	const void *stack;      /* the bytes from the stack pointer up */
	size_t stack_size;      /* how many of them the kernel filled */
	/* The image that the process has at `address`, and the position in it; or NULL. */
	struct image *(*locate)(void *context, uint64_t address, uint64_t *position);
	void *context;
};

/* From a name that uname gives. False for a machine whose stacks tally cannot unwind. */
bool unwind_machine_named(const char *name, enum unwind_machine *machine);

/*
 * Writes at most `limit` addresses: the sampled one, then one for each caller. A caller's is its
 * return address less one, inside the call, as perf gives it; a function that a signal interrupted
 * gets its exact address. The chain ends early where the copy or the rules do.
 */
MUST_CHECK struct tally_error *unwind_stack(const struct unwind_sample *sample, uint64_t *chain,
					    size_t limit, size_t *count);
