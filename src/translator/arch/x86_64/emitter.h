/*
 * The few instructions that the translator writes. None changes the flags unless it says so.
 * Each may scribble on the 16 bytes past its end, which later code overwrites.
 */
#pragma once

#include "translator/arch/x86_64/decoder.h"

enum opcode {
	OPCODE_ADD_BYTE_FROM = 0x02,
	OPCODE_ADD_FROM = 0x03,
	OPCODE_ADD_TO_AL = 0x04,
	OPCODE_SUBTRACT_FROM = 0x2b,
	OPCODE_COMPARE = 0x3b,
	OPCODE_PUSH = 0x50,
	OPCODE_GROUP_1 = 0x81, /* in each group, the operation is in ModRM's register field */
	OPCODE_GROUP_1_BYTE = 0x80,
	OPCODE_SWAP_BYTES = 0x0fc8,
	OPCODE_GROUP_1_SHORT = 0x83,
	OPCODE_STORE_BYTE = 0x88,
	OPCODE_GROUP_2 = 0xc1,
	OPCODE_JCC_SHORT = 0x70,
	OPCODE_JCC = 0x0f80,
	OPCODE_EXCHANGE = 0x87,
	OPCODE_STORE = 0x89,
	OPCODE_LOAD = 0x8b,
	OPCODE_LEA = 0x8d,
	OPCODE_POP_INTO = 0x8f,
	OPCODE_NOP = 0x90,
	OPCODE_POP = 0x58,
	OPCODE_PUSH_CONSTANT = 0x68,
	OPCODE_MULTIPLY_BY = 0x69,
	OPCODE_MOVE_CONSTANT = 0xb8,
	OPCODE_RET = 0xc3,
	OPCODE_STORE_CONSTANT = 0xc7,
	OPCODE_LOOP = 0xe2,
	OPCODE_JRCXZ = 0xe3,
	OPCODE_CALL = 0xe8,
	OPCODE_JMP = 0xe9,
	OPCODE_JMP_SHORT = 0xeb,
	OPCODE_GROUP_5 = 0xff,
	OPCODE_LOAD_BYTE = 0x0fb6,
	OPCODE_LOAD_WORD = 0x0fb7,
};

enum {
	GROUP_1_ADD = 0,
	GROUP_1_ADC = 2,
	GROUP_1_SBB = 3,
	GROUP_1_AND = 4,
	GROUP_1_XOR = 6,
	GROUP_1_CMP = 7,
	GROUP_2_SHR = 5,
	GROUP_5_DEC = 1,
	GROUP_5_CALL = 2,
	GROUP_5_JMP = 4,
	GROUP_5_PUSH = 6,
	CONDITION_NOT_BELOW = 3,
	CONDITION_EQUAL = 4,
	CONDITION_NOT_EQUAL = 5,
	CONDITION_SIGN = 8,
	CONDITION_LESS = 0xc,
	CONDITION_GREATER = 0xf,
	CONDITION_MASK = 0xf,
	PREFIX_CS = 0x2e, /* means nothing in 64-bit code, so it serves as padding */
	PREFIX_FS = 0x64,
	PREFIX_GS = 0x65,
	PREFIX_SHORT_ADDRESS = 0x67,
	CACHE_LINE = 64,
};

enum width {
	NARROW, /* 32 bits, or whatever the opcode implies */
	WIDE,
};

struct emitter {
	uint8_t *at;
};

/* Up to 8 bytes, gathered so that they take one store. For constant operands they fold away. */
struct code_bytes {
	uint64_t bits;
	size_t size;
};

/* base + (index << shift) + displacement */
struct address {
	enum reg base;
	enum reg index;
	uint8_t shift;
	int32_t displacement;
	bool in_thread;
};

FOLDED struct address at_register(enum reg base, int32_t displacement)
{
	return (struct address){ base, NO_REGISTER, 0, displacement, false };
}

FOLDED struct address at_sum(enum reg base, enum reg index)
{
	return (struct address){ base, index, 0, 0, false };
}

FOLDED struct address moved_by(struct address address, size_t bytes)
{
	address.displacement += (int32_t)bytes;
	return address;
}

FOLDED struct address at_thread(int32_t offset)
{
	return (struct address){ NO_REGISTER, NO_REGISTER, 0, offset, true };
}

#define AT_THREAD(member) at_thread(offsetof(struct thread, member))

FOLDED struct address at_spill(enum reg reg)
{
	return at_thread((int32_t)(offsetof(struct thread, spills) + reg * sizeof(uint64_t)));
}

/* Packs a ModRM byte, or a SIB byte from its shift, index and base. */
FOLDED uint8_t modrm(unsigned mod, unsigned reg, unsigned rm)
{
	return (uint8_t)(mod << 6 | (reg & 7) << 3 | (rm & 7));
}

FOLDED unsigned rex_bit(unsigned reg, unsigned bit)
{
	return reg >= R8 && reg != NO_REGISTER ? bit : 0;
}

FOLDED void add_byte(struct code_bytes *code, unsigned byte)
{
	code->bits |= (uint64_t)(uint8_t)byte << 8 * code->size++;
}

FOLDED void add_opcode(struct code_bytes *code, unsigned rex_bits, unsigned opcode)
{
	if (rex_bits)
		add_byte(code, REX | rex_bits);
	if (opcode > UINT8_MAX)
		add_byte(code, opcode >> 8);
	add_byte(code, opcode);
}

/* The code, and then `size` bytes of `value`. */
FOLDED void emit(struct emitter *out, struct code_bytes code, uint64_t value, size_t size)
{
	uint8_t *at = out->at;

	memcpy(at, &code.bits, sizeof(code.bits));
	if (size)
		memcpy(at + code.size, &value, sizeof(value));
	out->at = at + code.size + size;
}

FOLDED void emit_byte(struct emitter *out, unsigned byte)
{
	emit(out, (struct code_bytes){ byte, 1 }, 0, 0);
}

FOLDED void emit_int32(struct emitter *out, int64_t value)
{
	emit(out, (struct code_bytes){ (uint64_t)value, sizeof(int32_t) }, 0, 0);
}

/* Up to 16 bytes, from where 16 can be read. */
FOLDED void emit_bytes(struct emitter *out, const uint8_t *bytes, size_t size)
{
	uint8_t *at = out->at;

	memcpy(at, bytes, 2 * sizeof(uint64_t));
	out->at = at + size;
}

/* An opcode, and then `size` bytes of `value`. */
FOLDED void emit_opcode(struct emitter *out, unsigned rex_bits, unsigned opcode, uint64_t value,
			size_t size)
{
	struct code_bytes code = { 0 };

	add_opcode(&code, rex_bits, opcode);
	emit(out, code, value, size);
}

FOLDED void emit_access(struct emitter *out, enum width width, enum opcode opcode, unsigned reg,
			struct address address)
{
	bool based = address.base != NO_REGISTER, indexed = address.index != NO_REGISTER;
	bool small = based && address.displacement == (int8_t)address.displacement;
	bool bare = small && indexed && !address.displacement && (address.base & 7) != SIB_NO_BASE;
	unsigned mod = !based || bare ? MOD_NO_DISPLACEMENT
		       : small        ? MOD_BYTE_DISPLACEMENT
				      : MOD_LONG_DISPLACEMENT;
	struct code_bytes code = { 0 };

	if (address.in_thread)
		add_byte(&code, PREFIX_GS);
	add_opcode(&code,
		   (width == WIDE ? REX_W : 0) | rex_bit(reg, REX_R) |
			   rex_bit(address.index, REX_X) | rex_bit(address.base, REX_B),
		   opcode);
	if (based && !indexed && (address.base & 7) != RM_SIB) {
		add_byte(&code, modrm(mod, reg, address.base));
	} else {
		add_byte(&code, modrm(mod, reg, RM_SIB));
		add_byte(&code, modrm(address.shift, indexed ? address.index : SIB_NO_INDEX,
				      based ? address.base : SIB_NO_BASE));
	}
	emit(out, code, (uint64_t)address.displacement, bare ? 0 : small ? 1 : sizeof(int32_t));
}

#define emit_load(out, reg, address) emit_access(out, WIDE, OPCODE_LOAD, reg, address)
#define emit_store(out, address, reg) emit_access(out, WIDE, OPCODE_STORE, reg, address)
#define emit_lea(out, reg, address) emit_access(out, WIDE, OPCODE_LEA, reg, address)
#define emit_jump_through(out, address) \
	emit_access(out, NARROW, OPCODE_GROUP_5, GROUP_5_JMP, address)

/* Changes every arithmetic flag but carry. */
#define emit_decrement(out, address) emit_access(out, WIDE, OPCODE_GROUP_5, GROUP_5_DEC, address)

FOLDED void emit_store_constant(struct emitter *out, enum width width, struct address address,
				uint32_t value)
{
	emit_access(out, width, OPCODE_STORE_CONSTANT, 0, address);
	emit_int32(out, value);
}

FOLDED void emit_move_constant(struct emitter *out, enum reg reg, uint64_t value)
{
	if (value > UINT32_MAX)
		emit_opcode(out, REX_W | rex_bit(reg, REX_B), OPCODE_MOVE_CONSTANT | (reg & 7),
			    value, sizeof(uint64_t));
	else
		emit_opcode(out, rex_bit(reg, REX_B), OPCODE_MOVE_CONSTANT | (reg & 7), value,
			    sizeof(uint32_t));
}

/* As emit_access(), with a register in place of the memory. */
FOLDED void emit_on_register(struct emitter *out, enum width width, enum opcode opcode,
			     unsigned reg, enum reg other)
{
	emit_opcode(out, (width == WIDE ? REX_W : 0) | rex_bit(reg, REX_R) | rex_bit(other, REX_B),
		    opcode, modrm(MOD_REGISTER, reg, other), 1);
}

#define emit_move(out, to, from) emit_on_register(out, WIDE, OPCODE_LOAD, to, from)

/* These three change the flags. `operation` is of group 1. */
FOLDED void emit_shift_right(struct emitter *out, enum reg reg, unsigned bits)
{
	emit_on_register(out, NARROW, OPCODE_GROUP_2, GROUP_2_SHR, reg);
	emit_byte(out, bits);
}

FOLDED void emit_arithmetic(struct emitter *out, enum width width, unsigned operation, enum reg reg,
			    int32_t value)
{
	bool is_short = value == (int8_t)value;

	emit_on_register(out, width, is_short ? OPCODE_GROUP_1_SHORT : OPCODE_GROUP_1, operation,
			 reg);
	emit(out, (struct code_bytes){ (uint32_t)value, is_short ? 1 : sizeof(value) }, 0, 0);
}

FOLDED void emit_arithmetic_at(struct emitter *out, enum width width, unsigned operation,
			       struct address address, int32_t value)
{
	bool is_short = value == (int8_t)value;

	emit_access(out, width, is_short ? OPCODE_GROUP_1_SHORT : OPCODE_GROUP_1, operation,
		    address);
	emit(out, (struct code_bytes){ (uint32_t)value, is_short ? 1 : sizeof(value) }, 0, 0);
}

/* Zero-extends the low 16 bits of a register into another. */
#define emit_low_word(out, to, from) emit_on_register(out, NARROW, OPCODE_LOAD_WORD, to, from)

FOLDED void emit_push(struct emitter *out, enum reg reg)
{
	emit_opcode(out, rex_bit(reg, REX_B), OPCODE_PUSH | (reg & 7), 0, 0);
}

FOLDED void emit_pop(struct emitter *out, enum reg reg)
{
	emit_opcode(out, rex_bit(reg, REX_B), OPCODE_POP | (reg & 7), 0, 0);
}

FOLDED void emit_push_from(struct emitter *out, const uint64_t *nearby)
{
	emit_opcode(out, 0, OPCODE_GROUP_5, modrm(MOD_NO_DISPLACEMENT, GROUP_5_PUSH, RM_RIP), 1);
	emit_int32(out, (const uint8_t *)nearby - (out->at + sizeof(int32_t)));
}

/*
 * A near jump, to be aimed later; returns its end. The distance stays within a cache line, so that
 * other threads see it change at once.
 */
FOLDED uint8_t *emit_jump(struct emitter *out, unsigned opcode)
{
	size_t opcode_size = opcode > UINT8_MAX ? 2 : 1;

	while (((uint64_t)out->at + opcode_size) % CACHE_LINE > CACHE_LINE - sizeof(int32_t))
		emit_byte(out, PREFIX_CS);
	emit_opcode(out, 0, opcode, 0, sizeof(int32_t));
	return out->at;
}

/* A short jump, to where land_jump() is called with the result. */
FOLDED uint8_t *emit_short_jump(struct emitter *out, unsigned opcode)
{
	emit_opcode(out, 0, opcode, 0, 1);
	return out->at;
}

FOLDED void land_jump(const struct emitter *out, uint8_t *end)
{
	end[-1] = (uint8_t)(out->at - end);
}
