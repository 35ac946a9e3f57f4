/* Boiling what Zydis says of an instruction down to what the translator needs. */
#pragma once

#include <Zydis/Zydis.h>

#include "translator/arch/x86_64/opcodes.h"

struct decoded {
	ZydisDecodedInstruction info;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* False if Zydis knows no such instruction. */
bool decode_with_zydis(const uint8_t *bytes, size_t size, struct decoded *decoded);

/* Whether it has an address, and does not touch what is there. */
bool only_names_memory(const ZydisDecodedInstruction *info);

/* All but `tail` and TRAIT_MODRM. Only a %gs prefix brings out TRAIT_TAKES_SEGMENT. */
struct opcode_facts facts_of(const struct decoded *decoded);
