#include "symbol/code/branch_kind.h"

#include <linux/perf_event.h>

#include "base/cursor.h"
#include "symbol/image.h"

enum {
	LONGEST_INSTRUCTION = 15
};

/* REX, the segments (which double as hints and notrack), the sizes, bnd and rep. */
static bool is_prefix(uint8_t byte)
{
	static const uint8_t legacy[] = {
		0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf2, 0xf3
	};

	return (byte & 0xf0) == 0x40 || memchr(legacy, byte, sizeof(legacy));
}

static uint8_t x86_64_kind(struct cursor code)
{
	uint8_t opcode = cursor_u8(&code);

	while (is_prefix(opcode))
		opcode = cursor_u8(&code);

	uint8_t next = cursor_u8(&code), operation = next >> 3 & 7;

	switch (opcode) {
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		return PERF_BR_COND;
	case 0x0f:
		return (next & 0xf0) == 0x80 ? PERF_BR_COND : PERF_BR_UNKNOWN;
	case 0xe9:
	case 0xeb:
		return PERF_BR_UNCOND;
	case 0xe8:
		return PERF_BR_CALL;
	case 0xc2:
	case 0xc3:
		return PERF_BR_RET;
	case 0xff:
		return operation == 2   ? PERF_BR_IND_CALL
		       : operation == 4 ? PERF_BR_IND
					: PERF_BR_UNKNOWN;
	default:
		return PERF_BR_UNKNOWN;
	}
}

uint8_t image_branch_kind_at(struct image *image, uint64_t position)
{
	const struct elf_file *file = image_file(image);
	size_t size = 0;
	const char *bytes =
		elf_file_machine(file) == EM_X86_64 ? elf_rawfile(file->elf, &size) : NULL;

	if (!bytes || position >= size)
		return PERF_BR_UNKNOWN;
	return x86_64_kind(
		cursor_over(bytes + position, MIN(size - position, LONGEST_INSTRUCTION), false));
}
