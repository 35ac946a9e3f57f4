/* The general registers and the flags. */
#pragma once

#include "translator/core/thread.h"

/* In the order of their encoding. */
enum reg {
	RAX,
	RCX,
	RDX,
	RBX,
	RSP,
	RBP,
	RSI,
	RDI,
	R8,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15,
	REGISTER_COUNT,
	NO_REGISTER = REGISTER_COUNT,
	/* It carries an indirect branch's target. Programs seldom wait for it to be restored. */
	TARGET = R10,
	TRACE_HEAD = R11, /* see tracing.c. It is the one that compilers use least */
};

enum {
	TRAP_FLAG = 1 << 8
};

/* mark.stack: how the stack differs from the program's. */
enum stack_state {
	STACK_OWN,
	STACK_IN_RCX,        /* its pointer is there */
	STACK_WAY_BACK,      /* a call has pushed that, in place of its return address */
	STACK_WAY_BACK_GONE, /* it has popped that, and not yet pushed the other */
};

/* mark.spilled during a lookup. */
#define LOOKUP_REGISTERS ((spill_bit(TARGET) | spill_bit(RCX)) & UINT8_MAX)

/*
 * A register's bit in mark.spilled, or 0 if it cannot be borrowed. %r9 to %r11 can, in place of
 * %rdx, %rbx and %rsp.
 */
static inline unsigned spill_bit(enum reg reg)
{
	if (reg >= R9 && reg <= R11)
		return 1U << (reg - R9 + RDX);
	return reg >= RDX && reg <= RSP ? 0 : 1U << reg & UINT8_MAX;
}

static inline enum reg spilled_register(unsigned bit_number)
{
	return bit_number >= RDX && bit_number <= RSP ? bit_number - RDX + R9 : bit_number;
}
