#include "instruction.h"

#include <string.h>

struct prefixes {
	size_t length;
	bool repeat;
	bool short_address;
};

static struct prefixes read_prefixes(const uint8_t *bytes)
{
	static const uint8_t legacy[] = { 0xf0, 0xf2, 0xf3, 0x2e, 0x36, 0x3e,
					  0x26, 0x64, 0x65, 0x66, 0x67 };
	struct prefixes found = { 0 };

	for (; found.length < 15; found.length++) {
		uint8_t byte = bytes[found.length];
		bool is_rex = (byte & 0xf0) == 0x40;

		if (!is_rex && !memchr(legacy, byte, sizeof(legacy)))
			break;
		found.repeat |= byte == 0xf2 || byte == 0xf3;
		found.short_address |= byte == 0x67;
	}
	return found;
}

/* From the flags and not from where it lands, since a jump may aim at the next instruction. */
static bool condition_holds(unsigned code, uint64_t flags)
{
	bool carry = flags & 0x1, parity = flags & 0x4, zero = flags & 0x40;
	bool sign = flags & 0x80, overflow = flags & 0x800;
	const bool conditions[] = {
		overflow,
		carry,
		zero,
		carry || zero,
		sign,
		parity,
		sign != overflow,
		zero || sign != overflow,
	};

	return conditions[code >> 1 & 7] != (code & 1);
}

static bool counter_branch_jumps(uint8_t opcode, struct prefixes prefixes,
				 const struct user_regs_struct *registers)
{
	uint64_t counter = prefixes.short_address ? (uint32_t)registers->rcx : registers->rcx;
	bool zero = registers->eflags & 0x40;

	switch (opcode) {
	case 0xe0: /* loopne */
		return counter != 1 && !zero;
	case 0xe1: /* loope */
		return counter != 1 && zero;
	case 0xe2: /* loop */
		return counter != 1;
	default: /* jrcxz */
		return counter == 0;
	}
}

static enum instruction_kind kind_of(const uint8_t *opcode, struct prefixes prefixes)
{
	unsigned extension = opcode[1] >> 3 & 7;

	switch (opcode[0]) {
	case 0x0f:
		if (opcode[1] == 0x05)
			return SYSTEM_CALL;
		return (opcode[1] & 0xf0) == 0x80 ? CONDITIONAL : PLAIN;
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		return CONDITIONAL;
	case 0xa4 ... 0xa7:
	case 0xaa ... 0xaf:
		return prefixes.repeat ? REPEATED_STRING : PLAIN;
	case 0xc2:
	case 0xc3:
		return RETURN;
	case 0xcd:
		return opcode[1] == 0x80 ? SYSTEM_CALL : PLAIN;
	case 0xe8:
		return CALL;
	case 0xe9:
	case 0xeb:
		return JUMP;
	case 0xff:
		if (extension == 2)
			return INDIRECT_CALL;
		return extension == 4 ? INDIRECT_JUMP : PLAIN;
	default:
		return PLAIN;
	}
}

struct instruction classify(const uint8_t bytes[INSTRUCTION_BYTES],
			    const struct user_regs_struct *registers)
{
	struct prefixes prefixes = read_prefixes(bytes);
	const uint8_t *opcode = bytes + prefixes.length;
	struct instruction found = { registers->rip, kind_of(opcode, prefixes) };

	if (found.kind != CONDITIONAL)
		found.taken = found.kind > CONDITIONAL;
	else if (opcode[0] >= 0xe0)
		found.taken = counter_branch_jumps(opcode[0], prefixes, registers);
	else
		found.taken = condition_holds(opcode[opcode[0] == 0x0f], registers->eflags);
	return found;
}
