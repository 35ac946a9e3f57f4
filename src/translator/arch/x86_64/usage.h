/*
 * What each opcode does with registers and memory, for the models. tabulate/ makes these tables
 * too. They lie apart from those of opcodes.h, so that plain counting never touches them.
 */
#pragma once

#include "model/operation.h"
#include "translator/arch/x86_64/opcodes.h"

/* What the register in a field of the encoding is to an instruction. */
enum role {
	ROLE_READ = 1 << 0,
	ROLE_WRITTEN = 1 << 1,
	ROLE_VECTOR = 1 << 2,
	ROLE_BYTE = 1 << 3, /* so without REX, 4 to 7 are %ah to %bh */
};

enum field {
	FIELD_REG,
	FIELD_RM,
	FIELD_VVVV,
	FIELD_OPCODE,
	FIELD_COUNT,
};

enum usage_trait {
	USAGE_READS_FLAGS = 1 << 0,
	USAGE_WRITES_FLAGS = 1 << 1,
	USAGE_CANCELS = 1 << 2,   /* given one register twice, it does not depend on it */
	USAGE_COMPUTES = 1 << 3,  /* its address is only a sum */
	USAGE_IS_STRING = 1 << 4, /* its class is for when it repeats */
	USAGE_GATHERS = 1 << 5,   /* or scatters */
	USAGE_PICKS_BIT = 1 << 6, /* FIELD_REG numbers a bit, which may lie far from its address */
};

enum {
	LENGTH_COUNT = 3,         /* of vectors */
	IN_REGISTER_FIELD = 0x80, /* as an implied use's base */
};

struct usage {
	uint16_t reads; /* this and the next: general registers that it does not name */
	uint16_t writes;
	uint8_t class;
	uint8_t traits;
	uint8_t roles[FIELD_COUNT];
	int8_t stack_step; /* of a push or a pop, which then does not write %rsp */
	uint8_t kind;      /* these three are of the memory that it names */
	uint8_t sizes[LENGTH_COUNT];
	uint8_t element_size;
	struct implied_use {
		uint8_t base;
		uint8_t size;
		uint8_t kind;
	} implied[USE_LIMIT];
};

/* By opcode_number(). */
extern const uint16_t usage_row_numbers[OPCODE_COUNT];
extern const uint16_t usage_rows[][COLUMN_COUNT];
extern const struct usage usages[];
