/* The few instructions that the translator writes. None changes the flags unless it says so. */
#pragma once

#include "soft/x86_64/thread.h"

enum opcode {
	OPCODE_JCC_SHORT = 0x70,
	OPCODE_JCC = 0x0f80,
	OPCODE_STORE = 0x89,
	OPCODE_LOAD = 0x8b,
	OPCODE_LEA = 0x8d,
	OPCODE_NOP = 0x90,
	OPCODE_POP = 0x58,
	OPCODE_PUSH_CONSTANT = 0x68,
	OPCODE_MOVE_CONSTANT = 0xb8,
	OPCODE_STORE_CONSTANT = 0xc7,
	OPCODE_LOOP = 0xe2,
	OPCODE_JRCXZ = 0xe3,
	OPCODE_JMP = 0xe9,
	OPCODE_JMP_SHORT = 0xeb,
	OPCODE_GROUP_5 = 0xff, /* the operation is in ModRM's register field */
	OPCODE_LOAD_BYTE = 0x0fb6,
	OPCODE_LOAD_WORD = 0x0fb7,
};

enum {
	GROUP_5_DEC = 1,
	GROUP_5_JMP = 4,
	GROUP_5_PUSH = 6,
	CONDITION_SIGN = 8,
	CONDITION_MASK = 0xf,
	PREFIX_CS = 0x2e, /* means nothing in 64-bit code, so it serves as padding */
	PREFIX_FS = 0x64,
	PREFIX_GS = 0x65,
	PREFIX_SHORT_ADDRESS = 0x67,
	REX = 0x40,
	REX_W = 8,
	REX_R = 4,
	REX_X = 2,
	REX_B = 1,
	MOD_NO_DISPLACEMENT = 0,
	MOD_BYTE_DISPLACEMENT = 1,
	MOD_LONG_DISPLACEMENT = 2,
	MOD_REGISTER = 3,
	RM_SIB = 4,
	RM_RIP = 5,
	SIB_NO_INDEX = 4,
	SIB_NO_BASE = 5,
	CACHE_LINE = 64,
};

enum width {
	NARROW, /* 32 bits, or whatever the opcode implies */
	WIDE,
};

struct emitter {
	uint8_t *at;
};

/* base + (index << shift) + displacement */
struct address {
	enum reg base;
	enum reg index;
	uint8_t shift;
	int32_t displacement;
	bool in_thread;
};

static inline struct address at_register(enum reg base, int32_t displacement)
{
	return (struct address){ base, NO_REGISTER, 0, displacement, false };
}

static inline struct address at_sum(enum reg base, enum reg index)
{
	return (struct address){ base, index, 0, 0, false };
}

static inline struct address at_thread(size_t offset)
{
	return (struct address){ NO_REGISTER, NO_REGISTER, 0, (int32_t)offset, true };
}

#define AT_THREAD(member) at_thread(offsetof(struct thread, member))

static inline struct address at_spill(enum reg reg)
{
	return at_thread(offsetof(struct thread, spills) + reg * sizeof(uint64_t));
}

/* Packs a ModRM byte, or a SIB byte from its shift, index and base. */
static inline uint8_t modrm(unsigned mod, unsigned reg, unsigned rm)
{
	return (uint8_t)(mod << 6 | (reg & 7) << 3 | (rm & 7));
}

static inline void emit_byte(struct emitter *out, unsigned byte)
{
	*out->at++ = (uint8_t)byte;
}

static inline void emit_int32(struct emitter *out, int64_t value)
{
	memcpy(out->at, &(int32_t){ (int32_t)value }, sizeof(int32_t));
	out->at += sizeof(int32_t);
}

/* Up to 16 bytes, from where 16 can be read. Later code overwrites the excess. */
static inline void emit_bytes(struct emitter *out, const uint8_t *bytes, size_t size)
{
	memcpy(out->at, bytes, 2 * sizeof(uint64_t));
	out->at += size;
}

static inline void emit_opcode(struct emitter *out, unsigned rex_bits, unsigned opcode)
{
	if (rex_bits)
		emit_byte(out, REX | rex_bits);
	if (opcode > UINT8_MAX)
		emit_byte(out, opcode >> 8);
	emit_byte(out, opcode);
}

static inline unsigned rex_bit(unsigned reg, unsigned bit)
{
	return reg >= R8 && reg != NO_REGISTER ? bit : 0;
}

/* Forced inline, since nearly all of it folds away for the constant addresses in use. */
__attribute__((always_inline)) static inline void emit_access(struct emitter *out, enum width width,
							      enum opcode opcode, unsigned reg,
							      struct address address)
{
	bool based = address.base != NO_REGISTER, indexed = address.index != NO_REGISTER;
	bool small = based && address.displacement == (int8_t)address.displacement;
	unsigned mod = !based  ? MOD_NO_DISPLACEMENT
		       : small ? MOD_BYTE_DISPLACEMENT
			       : MOD_LONG_DISPLACEMENT;

	if (address.in_thread)
		emit_byte(out, PREFIX_GS);
	emit_opcode(out,
		    (width == WIDE ? REX_W : 0) | rex_bit(reg, REX_R) |
			    rex_bit(address.index, REX_X) | rex_bit(address.base, REX_B),
		    opcode);
	if (based && !indexed && (address.base & 7) != RM_SIB) {
		emit_byte(out, modrm(mod, reg, address.base));
	} else {
		emit_byte(out, modrm(mod, reg, RM_SIB));
		emit_byte(out, modrm(address.shift, indexed ? address.index : SIB_NO_INDEX,
				     based ? address.base : SIB_NO_BASE));
	}
	if (small)
		emit_byte(out, (uint8_t)address.displacement);
	else
		emit_int32(out, address.displacement);
}

#define emit_load(out, reg, address) emit_access(out, WIDE, OPCODE_LOAD, reg, address)
#define emit_store(out, address, reg) emit_access(out, WIDE, OPCODE_STORE, reg, address)
#define emit_lea(out, reg, address) emit_access(out, WIDE, OPCODE_LEA, reg, address)
#define emit_jump_through(out, address) \
	emit_access(out, NARROW, OPCODE_GROUP_5, GROUP_5_JMP, address)

/* Changes every arithmetic flag but carry. */
#define emit_decrement(out, address) emit_access(out, WIDE, OPCODE_GROUP_5, GROUP_5_DEC, address)

static inline void emit_store_constant(struct emitter *out, enum width width,
				       struct address address, uint32_t value)
{
	emit_access(out, width, OPCODE_STORE_CONSTANT, 0, address);
	emit_int32(out, value);
}

static inline void emit_move_constant(struct emitter *out, enum reg reg, uint64_t value)
{
	bool wide = value > UINT32_MAX;

	emit_opcode(out, (wide ? REX_W : 0) | rex_bit(reg, REX_B),
		    OPCODE_MOVE_CONSTANT | (reg & 7));
	emit_int32(out, (int64_t)value);
	if (wide)
		emit_int32(out, (int64_t)(value >> 32));
}

/* Zero-extends the low 16 bits of a register into another. */
static inline void emit_low_word(struct emitter *out, enum reg to, enum reg from)
{
	emit_opcode(out, rex_bit(to, REX_R) | rex_bit(from, REX_B), OPCODE_LOAD_WORD);
	emit_byte(out, modrm(MOD_REGISTER, to, from));
}

static inline void emit_pop(struct emitter *out, enum reg reg)
{
	emit_opcode(out, rex_bit(reg, REX_B), OPCODE_POP | (reg & 7));
}

static inline void emit_push_from(struct emitter *out, const uint64_t *nearby)
{
	emit_byte(out, OPCODE_GROUP_5);
	emit_byte(out, modrm(MOD_NO_DISPLACEMENT, GROUP_5_PUSH, RM_RIP));
	emit_int32(out, (const uint8_t *)nearby - (out->at + sizeof(int32_t)));
}

/*
 * A near jump, to be aimed later; returns its end. The distance stays within a cache line, so that
 * other threads see it change at once.
 */
static inline uint8_t *emit_jump(struct emitter *out, unsigned opcode)
{
	size_t opcode_size = opcode > UINT8_MAX ? 2 : 1;

	while (((uint64_t)out->at + opcode_size) % CACHE_LINE > CACHE_LINE - sizeof(int32_t))
		emit_byte(out, PREFIX_CS);
	emit_opcode(out, 0, opcode);
	emit_int32(out, 0);
	return out->at;
}

static inline void aim_jump(uint8_t *end, const uint8_t *target)
{
	__asm__ volatile("movl %1, -4(%0)" : : "r"(end), "r"((int32_t)(target - end)) : "memory");
}

static inline uint8_t *jump_target(uint8_t *end)
{
	int32_t distance;

	memcpy(&distance, end - sizeof(distance), sizeof(distance));
	return end + distance;
}

/* A short jump, to where land_jump() is called with the result. */
static inline uint8_t *emit_short_jump(struct emitter *out, unsigned opcode)
{
	emit_byte(out, opcode);
	emit_byte(out, 0);
	return out->at;
}

static inline void land_jump(const struct emitter *out, uint8_t *end)
{
	end[-1] = (uint8_t)(out->at - end);
}
