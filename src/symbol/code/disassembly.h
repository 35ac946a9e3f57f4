/* An image's machine code, as instructions. Only x86 is decoded, and only with Zydis. */
#pragma once

#include "base/array.h"
#include "base/text.h"
#include "symbol/symbol.h"

enum assembly_syntax {
	SYNTAX_ATT,
	SYNTAX_INTEL,
};

enum instruction_kind {
	INSTRUCTION_PLAIN,
	INSTRUCTION_JUMP, /* conditional or not */
	INSTRUCTION_CALL,
	INSTRUCTION_RETURN,
};

struct instruction {
	uint64_t target; /* the link address that it goes to or uses, or 0 if it names none */
	uint8_t size;
	bool target_is_memory; /* it is read or written; a jump or call goes to what it holds */
	enum instruction_kind kind;
};

struct code_slot {
	uint64_t address;
	const char *raw_name; /* or NULL, if the slot is to hold `value` */
	uint64_t value;
};

/* The code of one image. All zeroes is closed. */
struct code_file {
	struct image *image;
	const uint8_t *bytes; /* by position; NULL if there is no file */
	size_t size;
	unsigned machine;
	uint64_t modified_ns; /* 0 if unknown */

	ARRAY(struct code_slot) slots;
	bool has_read_slots;
};

void code_file_open(struct code_file *code, struct image *image);
void code_file_close(struct code_file *code);

/* The link address of a position; for generated code, where it was first loaded. */
MUST_CHECK struct tally_error *code_file_address_of(const struct code_file *code, uint64_t position,
						    uint64_t *address);

/* The position of a link address. False if the file has no bytes for it. */
bool code_file_position_of(const struct code_file *code, uint64_t address, uint64_t *position);

/* The function that the loader puts in the pointer at a link address, or NULL. */
MUST_CHECK struct tally_error *code_file_slot_name(struct code_file *code, uint64_t address,
						   const char **name);

/* Why code for that EM_ number cannot be decoded, or NULL if it can. */
const char *disassembly_obstacle(unsigned machine);

struct disassembler;

/* Only for a machine that has no obstacle. The caller free()s it. */
MUST_CHECK struct tally_error *disassembler_open(unsigned machine, enum assembly_syntax syntax,
						 struct disassembler **disassembler);

/*
 * Appends the first instruction of `size` bytes, which are at least one. A byte that starts none
 * is an instruction ".byte".
 */
struct instruction disassemble(const struct disassembler *disassembler, const uint8_t *bytes,
			       size_t size, uint64_t address, struct text *out);
