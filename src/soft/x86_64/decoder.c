#include "soft/x86_64/decoder.h"

#include <Zydis/Zydis.h>
#include <asm/prctl.h>

#include "soft/x86_64/decode_memo.h"
#include "soft/x86_64/thread.h"
#include "soft/x86_64/vector_state.h"

struct decoded {
	ZydisDecodedInstruction info;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static ZydisDecoder zydis;
static uint64_t own_fs;
static bool direct_fs;

static uint64_t read_fs(void)
{
	uint64_t base = 0;

	if (direct_fs)
		__asm__ volatile("rdfsbase %0" : "=r"(base));
	else
		kernel_call(SYS_arch_prctl, ARCH_GET_FS, &base);
	return base;
}

static void write_fs(uint64_t base)
{
	if (direct_fs)
		__asm__ volatile("wrfsbase %0" : : "r"(base) : "memory");
	else
		kernel_call(SYS_arch_prctl, ARCH_SET_FS, base);
}

bool decoder_start(bool has_fsgsbase)
{
	direct_fs = has_fsgsbase;
	own_fs = read_fs();
	return memo_start() &&
	       ZYAN_SUCCESS(ZydisDecoderInit(&zydis, ZYDIS_MACHINE_MODE_LONG_64,
					     ZYDIS_STACK_WIDTH_64)) &&
	       ZYAN_SUCCESS(ZydisDecoderEnableMode(&zydis, ZYDIS_DECODER_MODE_MPX, ZYAN_FALSE));
}

static enum reg general_register(ZydisRegister name)
{
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);

	return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15
		       ? whole - ZYDIS_REGISTER_RAX
		       : NO_REGISTER;
}

static uint8_t branch_type(const struct decoded *decoded)
{
	bool direct = decoded->info.raw.imm[0].is_relative;

	switch (decoded->info.mnemonic) {
	case ZYDIS_MNEMONIC_JMP:
		return direct ? PERF_BR_UNCOND : PERF_BR_IND;
	case ZYDIS_MNEMONIC_CALL:
		return direct ? PERF_BR_CALL : PERF_BR_IND_CALL;
	case ZYDIS_MNEMONIC_RET:
		return PERF_BR_RET;
	default:
		return direct ? PERF_BR_COND : 0;
	}
}

static enum form form_of(const ZydisDecodedInstruction *info, bool branches)
{
	/* Intel and AMD disagree about a branch with an operand-size prefix. */
	if (branches && (info->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
			 ((info->attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE) && !info->raw.rex.W)))
		return FORM_UNSUPPORTED;
	switch (info->mnemonic) {
	case ZYDIS_MNEMONIC_SYSCALL:
		return FORM_SYSCALL;
	case ZYDIS_MNEMONIC_INT:
		return FORM_INTERRUPT;
	case ZYDIS_MNEMONIC_CPUID:
		return FORM_CPUID;
	case ZYDIS_MNEMONIC_POPF:
	case ZYDIS_MNEMONIC_POPFQ:
		return FORM_POPF;
	case ZYDIS_MNEMONIC_INT1:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_SERIALIZE:
		return FORM_TRAP;
	case ZYDIS_MNEMONIC_RDGSBASE:
	case ZYDIS_MNEMONIC_WRGSBASE:
		return FORM_USES_GS;
	case ZYDIS_MNEMONIC_IRET:
	case ZYDIS_MNEMONIC_IRETD:
	case ZYDIS_MNEMONIC_IRETQ:
	case ZYDIS_MNEMONIC_SYSENTER:
	case ZYDIS_MNEMONIC_XBEGIN:
	case ZYDIS_MNEMONIC_ENCLU:
	case ZYDIS_MNEMONIC_UIRET:
		return FORM_UNSUPPORTED;
	default:
		return FORM_PLAIN;
	}
}

/* Many others leave flags "undefined", which on real processors can mean unchanged. */
static bool sets_flags(ZydisMnemonic mnemonic)
{
	switch (mnemonic) {
	case ZYDIS_MNEMONIC_ADC:
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_AND:
	case ZYDIS_MNEMONIC_CMP:
	case ZYDIS_MNEMONIC_DEC:
	case ZYDIS_MNEMONIC_INC:
	case ZYDIS_MNEMONIC_NEG:
	case ZYDIS_MNEMONIC_OR:
	case ZYDIS_MNEMONIC_SBB:
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_TEST:
	case ZYDIS_MNEMONIC_XOR:
		return true;
	default:
		return false;
	}
}

static bool only_names_memory(const ZydisDecodedInstruction *info)
{
	return info->meta.category == ZYDIS_CATEGORY_WIDENOP ||
	       info->meta.category == ZYDIS_CATEGORY_NOP ||
	       info->meta.category == ZYDIS_CATEGORY_PREFETCH ||
	       info->meta.category == ZYDIS_CATEGORY_PREFETCHWT1 ||
	       info->mnemonic == ZYDIS_MNEMONIC_LEA;
}

static void note_memory(struct instruction *instruction, const struct decoded *decoded,
			const ZydisDecodedOperand *operand)
{
	if (operand->mem.base == ZYDIS_REGISTER_RIP || operand->mem.base == ZYDIS_REGISTER_EIP)
		instruction->rip_relative = true;
	if (only_names_memory(&decoded->info))
		return;
	instruction->loads |= (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
	instruction->stores |= (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
	instruction->through_fs |= operand->mem.segment == ZYDIS_REGISTER_FS;
	if (operand->mem.segment == ZYDIS_REGISTER_GS)
		instruction->form = FORM_USES_GS;
}

/* Returns the registers that the operands from `first` on involve. */
static unsigned note_operands(struct instruction *instruction, const struct decoded *decoded,
			      size_t first)
{
	unsigned used = 0;

	for (size_t i = first; i < decoded->info.operand_count; i++) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
			note_memory(instruction, decoded, operand);
			used |= 1U << general_register(operand->mem.base) |
				1U << general_register(operand->mem.index);
		} else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
			used |= 1U << general_register(operand->reg.value);
			if (operand->reg.value == ZYDIS_REGISTER_GS &&
			    (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
				instruction->form = FORM_USES_GS;
		}
	}
	return used;
}

/* The index of a SIB byte is not remembered, so it might be any register. */
static enum reg overwritten_register(struct instruction *instruction, const struct decoded *decoded)
{
	ZydisMnemonic mnemonic = decoded->info.mnemonic;
	const ZydisDecodedOperand *target = &decoded->operands[0];
	const ZydisDecodedOperand *source = &decoded->operands[1];

	if ((mnemonic != ZYDIS_MNEMONIC_MOV && mnemonic != ZYDIS_MNEMONIC_LEA &&
	     mnemonic != ZYDIS_MNEMONIC_MOVZX && mnemonic != ZYDIS_MNEMONIC_MOVSXD) ||
	    instruction->loads || (decoded->info.attributes & ZYDIS_ATTRIB_HAS_SIB) ||
	    target->type != ZYDIS_OPERAND_TYPE_REGISTER || target->size < 32 ||
	    (source->type == ZYDIS_OPERAND_TYPE_REGISTER &&
	     general_register(source->reg.value) == NO_REGISTER))
		return NO_REGISTER;

	enum reg reg = general_register(target->reg.value);

	return reg == RSP || reg == RBP || (note_operands(instruction, decoded, 1) >> reg & 1)
		       ? NO_REGISTER
		       : reg;
}

static void note_extension(struct instruction *instruction, const ZydisDecodedInstruction *info)
{
	instruction->extension = EXTENSION_VEX;
	if (info->attributes & ZYDIS_ATTRIB_HAS_EVEX) {
		instruction->extension_at = info->raw.evex.offset + 1;
	} else if (info->attributes & ZYDIS_ATTRIB_HAS_XOP) {
		instruction->extension_at = info->raw.xop.offset + 1;
	} else if ((info->attributes & ZYDIS_ATTRIB_HAS_VEX) && info->raw.vex.size == 3) {
		instruction->extension_at = info->raw.vex.offset + 1;
	} else if (info->attributes & ZYDIS_ATTRIB_HAS_REX) {
		instruction->extension = EXTENSION_REX;
		instruction->extension_at = info->raw.rex.offset;
	} else {
		instruction->extension = EXTENSION_NONE;
	}
}

static struct instruction summarise(const struct decoded *decoded)
{
	const ZydisDecodedInstruction *info = &decoded->info;
	uint8_t branch = branch_type(decoded);
	struct instruction instruction = {
		.length = info->length,
		.form = (uint8_t)form_of(info, branch),
		.branch = branch,
		.opcode = info->opcode,
		.modrm_at = info->raw.modrm.offset,
		.immediate_size = info->raw.imm[0].size / 8,
		.sets_flags = sets_flags(info->mnemonic),
		.only_compares = info->mnemonic == ZYDIS_MNEMONIC_CMP ||
				 info->mnemonic == ZYDIS_MNEMONIC_TEST,
		.is_lea = info->mnemonic == ZYDIS_MNEMONIC_LEA && info->operand_width == 64,
		.short_address = info->address_width == 32,
	};
	/* As a base, %rsp would need a SIB byte. */
	unsigned used = note_operands(&instruction, decoded, 0) | 1U << RSP;

	instruction.unused_register = (uint8_t)__builtin_ctz(~used);
	instruction.overwritten = (uint8_t)overwritten_register(&instruction, decoded);
	note_extension(&instruction, info);
	return instruction;
}

/* New instructions come in VEX, EVEX and REX2 encodings, which a newer processor may know. */
static enum form form_of_unknown(const uint8_t *bytes, ZyanStatus status)
{
	enum {
		VEX3 = 0xc4,
		VEX2 = 0xc5,
		EVEX = 0x62,
		REX2 = 0xd5
	};

	if (status == ZYDIS_STATUS_NO_MORE_DATA)
		return FORM_CUT_SHORT;
	if (status == ZYDIS_STATUS_INSTRUCTION_TOO_LONG)
		return FORM_TOO_LONG;
	return bytes[0] == VEX3 || bytes[0] == VEX2 || bytes[0] == EVEX || bytes[0] == REX2
		       ? FORM_UNSUPPORTED
		       : FORM_INVALID;
}

static struct instruction learn(const uint8_t *bytes, size_t size)
{
	struct decoded decoded;
	ZyanStatus status =
		ZydisDecoderDecodeFull(&zydis, bytes, size, &decoded.info, decoded.operands);

	if (!ZYAN_SUCCESS(status))
		return (struct instruction){ .form = (uint8_t)form_of_unknown(bytes, status) };

	const ZydisDecodedInstructionRaw *raw = &decoded.info.raw;
	struct instruction instruction = summarise(&decoded);
	size_t head_length = raw->disp.size     ? raw->disp.offset
			     : raw->imm[0].size ? raw->imm[0].offset
						: instruction.length;

	/* 3DNow! has its opcode last. */
	if (decoded.info.encoding != ZYDIS_INSTRUCTION_ENCODING_3DNOW)
		memo_remember(bytes, head_length, decoded.info.attributes & ZYDIS_ATTRIB_HAS_SIB,
			      instruction);
	return instruction;
}

/* Zydis is an ordinary library, so it runs with its own %fs and may use the vector registers. */
__attribute__((noinline)) static struct instruction ask_zydis(const uint8_t *bytes, size_t size)
{
	static struct vector_state saved;
	uint64_t program_fs = read_fs();

	vector_state_save(&saved);
	write_fs(own_fs);

	struct instruction instruction = learn(bytes, size);

	write_fs(program_fs);
	vector_state_restore(&saved);
	return instruction;
}

void decode(const uint8_t *bytes, size_t size, struct instruction *instruction)
{
	const struct instruction *known = memo_recall(bytes);

	*instruction = known && known->length <= size ? *known : ask_zydis(bytes, size);
}
