/* The DWARF expressions of call frame information, which libdw decodes but does not evaluate. */
#pragma once

#include <elfutils/libdw.h>

#include "symbol/unwind/unwind.h"

enum {
	REGISTER_LIMIT = 32 /* DWARF's numbers of the integer registers lie below it */
};

struct expression {
	const Dwarf_Op *operations;
	size_t count;
};

struct registers {
	uint64_t values[REGISTER_LIMIT];
	uint32_t known; /* a bit for each */
};

/* What an expression can see. */
struct unwind_frame {
	struct registers registers;
	uint64_t cfa; /* the stack pointer just before the call that made this frame */
	const void *stack;
	size_t stack_size;
	uint64_t stack_address;
};

enum location {
	LOCATION_UNKNOWN, /* it needs something that the sample lacks */
	LOCATION_ADDRESS,
	LOCATION_VALUE,
};

enum location expression_evaluate(struct expression expression, const struct unwind_frame *frame,
				  uint64_t *result);

/* Each is false if the sample does not hold the value. */
bool frame_register(const struct unwind_frame *frame, uint64_t number, uint64_t *value);
bool frame_load(const struct unwind_frame *frame, uint64_t address, size_t size, uint64_t *value);
