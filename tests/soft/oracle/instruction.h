/*
 * The oracle's view of an x86-64 instruction. It is read straight from the opcode bytes, so that
 * a mistake in the translator or in its decoder library cannot be repeated here.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/user.h>

enum instruction_kind {
	PLAIN,
	REPEATED_STRING, /* traps after every repeat */
	SYSTEM_CALL,
	CONDITIONAL,
	JUMP,
	INDIRECT_JUMP,
	CALL,
	INDIRECT_CALL,
	RETURN,
};

enum {
	INSTRUCTION_BYTES = 24 /* the longest, and zeroes to stop at */
};

struct instruction {
	uint64_t address;
	enum instruction_kind kind;
	bool taken; /* it is a branch, and will jump */
};

/* Classifies the instruction that is about to run with these registers. */
struct instruction classify(const uint8_t bytes[INSTRUCTION_BYTES],
			    const struct user_regs_struct *registers);
