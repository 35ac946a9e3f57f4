/* What the decoder leaves in an instruction's `detail`, and what follows from it. */
#pragma once

#include "translator/arch/x86_64/opcodes.h"
#include "translator/arch/x86_64/registers.h"
#include "translator/core/arch.h"

enum {
	VEX2 = 0xc5,
	VEX3 = 0xc4,
	EVEX = 0x62,
	VEX_EXTENSION_SHIFT = 5,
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
};

struct encoding {
	uint8_t traits;
	uint8_t prefixes;
	uint8_t rex;      /* the byte, or 0 */
	uint8_t rex_at;   /* this and the next two are offsets into the bytes */
	uint8_t modrm_at; /* just past the opcode, whether or not there is one */
	uint8_t vex_at;   /* of the inverted X and B bits of VEX, XOP or EVEX; or 0 */
	uint8_t vvvv;     /* the third register of those */
	bool rip_relative;
} __attribute__((may_alias));

static inline const struct encoding *encoding_of(const struct instruction *item)
{
	return (const void *)item->detail;
}

static inline uint8_t opcode_of(const struct instruction *item)
{
	return item->bytes[encoding_of(item)->modrm_at - 1];
}

static inline uint8_t modrm_of(const struct instruction *item)
{
	return item->bytes[encoding_of(item)->modrm_at];
}

/* REX_R, REX_X and REX_B, from whichever prefix has them. No other prefix is the byte of VEX2. */
static inline unsigned extension_bits(const struct instruction *item)
{
	const struct encoding *is = encoding_of(item);

	if (is->vex_at)
		return (uint8_t)~item->bytes[is->vex_at] >> VEX_EXTENSION_SHIFT;
	if (is->modrm_at >= 3 && item->bytes[is->modrm_at - 3] == VEX2)
		return (uint8_t)~item->bytes[is->modrm_at - 2] >> VEX_EXTENSION_SHIFT & REX_R;
	return is->rex & (REX_R | REX_X | REX_B);
}

/* Its place among all opcodes: that in legacy_rows, or after those in vector_rows. */
size_t opcode_number(const struct instruction *item);

/* The address that an operand relative to %rip names. */
static inline uint64_t operand_address(const struct instruction *item)
{
	int32_t displacement;

	memcpy(&displacement, item->bytes + encoding_of(item)->modrm_at + 1, sizeof(displacement));

	uint64_t address = item->pc + item->step.length + (uint64_t)(int64_t)displacement;

	return encoding_of(item)->prefixes & HAS_SHORT_ADDRESS ? (uint32_t)address : address;
}

/* For one with such an operand: one of the first eight, that it neither reads nor writes. */
enum reg unused_register(const struct instruction *item);

/* One that it sets without reading it or faulting, or NO_REGISTER. */
enum reg overwritten_register(const struct instruction *item);
