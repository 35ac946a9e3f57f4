#include "translator/arch/x86_64/tabulate/usage.h"

#include "translator/arch/x86_64/registers.h"

enum {
	ARITHMETIC_FLAGS = ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_ZF |
			   ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF,
	LARGEST_ACCESS = 64, /* saving the processor's state is taken to touch only its start */
};

static enum reg general_register(ZydisRegister named)
{
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, named);

	return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15
		       ? (enum reg)(whole - ZYDIS_REGISTER_RAX)
		       : NO_REGISTER;
}

/* A conditional move keeps the old value, and so waits for it. */
static uint8_t role_of(const struct decoded *decoded, const ZydisDecodedOperand *operand)
{
	ZydisRegisterClass class = ZydisRegisterGetClass(operand->reg.value);
	bool is_vector = class >= ZYDIS_REGCLASS_XMM && class <= ZYDIS_REGCLASS_ZMM;
	bool keeps = decoded->info.meta.category == ZYDIS_CATEGORY_CMOV;

	if (!is_vector && general_register(operand->reg.value) == NO_REGISTER)
		return 0;
	return (keeps || (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) ? ROLE_READ : 0) |
	       (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ? ROLE_WRITTEN : 0) |
	       (is_vector ? ROLE_VECTOR : 0) | (class == ZYDIS_REGCLASS_GPR8 ? ROLE_BYTE : 0);
}

static void note_register(struct usage *usage, const struct decoded *decoded,
			  const ZydisDecodedOperand *operand)
{
	uint8_t role = role_of(decoded, operand);
	enum reg reg = general_register(operand->reg.value);

	switch (operand->encoding) {
	case ZYDIS_OPERAND_ENCODING_MODRM_REG:
		usage->roles[FIELD_REG] = role;
		break;
	case ZYDIS_OPERAND_ENCODING_MODRM_RM:
		usage->roles[FIELD_RM] = role;
		break;
	case ZYDIS_OPERAND_ENCODING_NDSNDD:
		usage->roles[FIELD_VVVV] = role;
		break;
	case ZYDIS_OPERAND_ENCODING_OPCODE:
		usage->roles[FIELD_OPCODE] = role;
		break;
	default:
		if (reg != NO_REGISTER) {
			usage->reads |= (uint16_t)(role & ROLE_READ ? 1U << reg : 0);
			usage->writes |= (uint16_t)(role & ROLE_WRITTEN ? 1U << reg : 0);
		}
	}
}

static uint8_t kind_of(const struct decoded *decoded, const ZydisDecodedOperand *operand)
{
	ZydisInstructionCategory category = decoded->info.meta.category;

	if (category == ZYDIS_CATEGORY_PREFETCH || category == ZYDIS_CATEGORY_PREFETCHWT1)
		return USE_HINTS;
	if (only_names_memory(&decoded->info) || (operand->mem.type != ZYDIS_MEMOP_TYPE_MEM &&
						  operand->mem.type != ZYDIS_MEMOP_TYPE_VSIB))
		return 0;
	return (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ ? USE_LOADS : 0) |
	       (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ? USE_STORES : 0);
}

static bool has_destination_in_field(const struct decoded *decoded)
{
	ZydisMnemonic mnemonic = decoded->info.mnemonic;

	return mnemonic == ZYDIS_MNEMONIC_MOVDIR64B || mnemonic == ZYDIS_MNEMONIC_ENQCMD ||
	       mnemonic == ZYDIS_MNEMONIC_ENQCMDS;
}

/* Zydis gives a broadcast's size only for an instance that is one. */
static void note_memory(struct usage *usage, const struct decoded *decoded,
			const ZydisDecodedOperand *operand)
{
	uint8_t size = (uint8_t)MIN(MAX(operand->size / 8, 1), LARGEST_ACCESS);
	uint8_t kind = kind_of(decoded, operand);
	ZydisInstructionCategory category = decoded->info.meta.category;

	if (operand->visibility != ZYDIS_OPERAND_VISIBILITY_EXPLICIT) {
		uint8_t base = has_destination_in_field(decoded)
				       ? IN_REGISTER_FIELD
				       : (uint8_t)general_register(operand->mem.base);

		if (kind)
			usage->implied[usage->implied[0].kind != 0] =
				(struct implied_use){ base, size, kind };
		return;
	}
	usage->kind = kind;
	if (operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB)
		usage->traits |= USAGE_GATHERS;
	usage->element_size = (uint8_t)MAX(operand->element_size / 8, 1);
	if (category == ZYDIS_CATEGORY_COMPRESS || category == ZYDIS_CATEGORY_EXPAND)
		size = usage->element_size;
	memset(usage->sizes, size, sizeof(usage->sizes));
}

/* `ret N` and `enter` move the stack by other amounts. */
static void note_stack(struct usage *usage, const struct decoded *decoded)
{
	const struct implied_use *use = &usage->implied[0];
	ZydisInstructionCategory category = decoded->info.meta.category;

	if (!use->kind || use->base != RSP || decoded->info.mnemonic == ZYDIS_MNEMONIC_ENTER ||
	    category == ZYDIS_CATEGORY_RET)
		return;
	usage->stack_step = (int8_t)(use->kind & USE_STORES ? -use->size : use->size);
	usage->writes &= (uint16_t) ~(1U << RSP);
}

struct usage usage_of(const struct decoded *decoded)
{
	const ZydisDecodedInstruction *info = &decoded->info;
	const ZydisAccessedFlags *flags = info->cpu_flags;
	struct usage usage;

	memset(&usage, 0, sizeof(usage));
	usage.class = (uint8_t)class_of(decoded);
	for (size_t i = 0; i < info->operand_count && usage.class != CLASS_NOTHING; i++) {
		if (decoded->operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER)
			note_register(&usage, decoded, &decoded->operands[i]);
		else if (decoded->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
			note_memory(&usage, decoded, &decoded->operands[i]);
	}
	note_stack(&usage, decoded);
	if (usage.traits & USAGE_GATHERS) /* its mask is only cleared, which nothing waits for */
		usage.roles[FIELD_VVVV] &= (uint8_t)~ROLE_WRITTEN;
	if (is_string(info)) {
		usage.traits |= USAGE_IS_STRING;
		usage.writes |= 1U << RSI | 1U << RDI | 1U << RCX;
	}
	if (flags && (flags->tested & ARITHMETIC_FLAGS))
		usage.traits |= USAGE_READS_FLAGS;
	if (flags && ((flags->modified | flags->set_0 | flags->undefined) & ARITHMETIC_FLAGS))
		usage.traits |= USAGE_WRITES_FLAGS;
	usage.traits |= (cancels_itself(decoded) ? USAGE_CANCELS : 0) |
			(picks_bit(decoded) ? USAGE_PICKS_BIT : 0) |
			(info->mnemonic == ZYDIS_MNEMONIC_LEA ? USAGE_COMPUTES : 0);
	return usage;
}
