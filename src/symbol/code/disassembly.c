/* x86 instructions as text, from Zydis, with the mnemonics that objdump and compilers write. */
#include "symbol/code/disassembly.h"

#include <elf.h>
#include <string.h>

static struct instruction lone_byte(const uint8_t *bytes, struct text *out)
{
	text_printf(out, ".byte  0x%x", bytes[0]);
	return (struct instruction){ .size = 1 };
}

#ifdef TALLY_WITHOUT_ZYDIS

const char *disassembly_obstacle(unsigned machine)
{
	return machine == EM_X86_64 || machine == EM_386 ? "this tally was built without Zydis"
							 : "tally decodes only x86";
}

struct tally_error *disassembler_open(unsigned machine, enum assembly_syntax syntax,
				      struct disassembler **disassembler)
{
	(void)syntax;
	*disassembler = NULL;
	return error_unsupported("%s", disassembly_obstacle(machine));
}

struct instruction disassemble(const struct disassembler *disassembler, const uint8_t *bytes,
			       size_t size, uint64_t address, struct text *out)
{
	(void)disassembler;
	(void)size;
	(void)address;
	return lone_byte(bytes, out);
}

#else

#include <Zydis/Zydis.h>

enum {
	MNEMONIC_WIDTH = 6,
	TOKEN_SPACE = 512
};

struct disassembler {
	ZydisDecoder decoder;
	ZydisFormatter formatter;
	enum assembly_syntax syntax;
};

struct decoded {
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

const char *disassembly_obstacle(unsigned machine)
{
	return machine == EM_X86_64 || machine == EM_386 ? NULL : "tally decodes only x86";
}

struct tally_error *disassembler_open(unsigned machine, enum assembly_syntax syntax,
				      struct disassembler **disassembler)
{
	static const struct {
		ZydisFormatterProperty property;
		ZyanUPointer value;
	} manners[] = {
		{ ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE },
		{ ZYDIS_FORMATTER_PROP_IMM_SIGNEDNESS, ZYDIS_SIGNEDNESS_UNSIGNED },
		{ ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE },
		{ ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED },
	};
	AUTO_FREE struct disassembler *made = calloc(1, sizeof(*made));
	bool is_wide = machine == EM_X86_64;

	if (!made)
		return error_no_memory();
	made->syntax = syntax;

	ZyanStatus status =
		ZydisDecoderInit(&made->decoder,
				 is_wide ? ZYDIS_MACHINE_MODE_LONG_64
					 : ZYDIS_MACHINE_MODE_LEGACY_32,
				 is_wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32) |
		ZydisFormatterInit(&made->formatter, syntax == SYNTAX_ATT
							     ? ZYDIS_FORMATTER_STYLE_ATT
							     : ZYDIS_FORMATTER_STYLE_INTEL);

	for (size_t i = 0; i < COUNT_OF(manners); i++)
		status |= ZydisFormatterSetProperty(&made->formatter, manners[i].property,
						    manners[i].value);
	status |= ZydisFormatterSetProperty(&made->formatter, ZYDIS_FORMATTER_PROP_FORCE_SIZE,
					    syntax == SYNTAX_INTEL);
	if (ZYAN_FAILED(status))
		return error_unsupported("Zydis refused its settings");
	*disassembler = TAKE(made);
	return NULL;
}

/* Zydis names conditions by their flags, as in jnbe; people read ja. */
static bool append_conditional(const char *mnemonic, struct text *out)
{
	static const char *const families[] = { "j", "set", "cmov" };
	static const char *const conditions[][2] = {
		{ "z", "e" },   { "nz", "ne" }, { "nb", "ae" },
		{ "nbe", "a" }, { "nl", "ge" }, { "nle", "g" }
	};

	for (size_t i = 0; i < COUNT_OF(families); i++) {
		size_t length = strlen(families[i]);

		if (strncmp(mnemonic, families[i], length) != 0)
			continue;
		for (size_t j = 0; j < COUNT_OF(conditions); j++) {
			if (strcmp(mnemonic + length, conditions[j][0]) != 0)
				continue;
			text_append_string(out, families[i]);
			text_append_string(out, conditions[j][1]);
			return true;
		}
	}
	return false;
}

static char size_suffix(unsigned bits)
{
	return (char)(bits == 8 ? 'b' : bits == 16 ? 'w' : bits == 32 ? 'l' : 'q');
}

/* AT&T has names of its own for the instructions that widen a value. */
static bool append_widening(const struct decoded *decoded, struct text *out)
{
	static const struct {
		ZydisMnemonic mnemonic;
		const char *name;
	} names[] = { { ZYDIS_MNEMONIC_CBW, "cbtw" },  { ZYDIS_MNEMONIC_CWDE, "cwtl" },
		      { ZYDIS_MNEMONIC_CDQE, "cltq" }, { ZYDIS_MNEMONIC_CWD, "cwtd" },
		      { ZYDIS_MNEMONIC_CDQ, "cltd" },  { ZYDIS_MNEMONIC_CQO, "cqto" } };
	ZydisMnemonic mnemonic = decoded->instruction.mnemonic;

	if (mnemonic == ZYDIS_MNEMONIC_MOVZX || mnemonic == ZYDIS_MNEMONIC_MOVSX ||
	    mnemonic == ZYDIS_MNEMONIC_MOVSXD) {
		text_printf(out, "mov%c%c%c", mnemonic == ZYDIS_MNEMONIC_MOVZX ? 'z' : 's',
			    size_suffix(decoded->operands[1].size),
			    size_suffix(decoded->operands[0].size));
		return true;
	}
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (names[i].mnemonic == mnemonic) {
			text_append_string(out, names[i].name);
			return true;
		}
	}
	return false;
}

static bool has_vector_register(const struct decoded *decoded)
{
	for (size_t i = 0; i < decoded->instruction.operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    ZydisRegisterGetClass(operand->reg.value) > ZYDIS_REGCLASS_GPR64)
			return true;
	}
	return false;
}

static const char *x87_suffix(const char *mnemonic, unsigned bits)
{
	if (!strncmp(mnemonic, "fi", strlen("fi")))
		return bits == 16 ? "s" : bits == 32 ? "l" : "ll";
	return bits == 32 ? "s" : bits == 64 ? "l" : bits == 80 && mnemonic[1] != 'b' ? "t" : "";
}

/* Zydis leaves the size off a lone memory operand, and gives it where vector registers imply it. */
static void append_sized(const struct decoded *decoded, const char *formatted, struct text *out)
{
	const char *bare = ZydisMnemonicGetString(decoded->instruction.mnemonic);
	const ZydisDecodedOperand *first = &decoded->operands[0];
	bool has_lone_memory = decoded->instruction.operand_count_visible == 1 &&
			       first->type == ZYDIS_OPERAND_TYPE_MEMORY;
	ZydisInstructionCategory category = decoded->instruction.meta.category;

	if (!has_lone_memory) {
		text_append_string(out, has_vector_register(decoded) && !strstr(bare, "si2")
						? bare
						: formatted);
		return;
	}
	text_append_string(out, bare);
	if (category == ZYDIS_CATEGORY_X87_ALU)
		text_append_string(out, x87_suffix(bare, first->size));
	else if (category == ZYDIS_CATEGORY_BINARY || category == ZYDIS_CATEGORY_LOGICAL ||
		 category == ZYDIS_CATEGORY_WIDENOP)
		text_append_char(out, size_suffix(first->size));
}

static void append_mnemonic(const struct disassembler *disassembler, const struct decoded *decoded,
			    const char *formatted, struct text *out)
{
	if (append_conditional(ZydisMnemonicGetString(decoded->instruction.mnemonic), out))
		return;
	if (disassembler->syntax != SYNTAX_ATT)
		text_append_string(out, formatted);
	else if (!append_widening(decoded, out))
		append_sized(decoded, formatted, out);
}

static bool is_transfer(enum instruction_kind kind)
{
	return kind == INSTRUCTION_JUMP || kind == INSTRUCTION_CALL;
}

static void append_tokens(const struct disassembler *disassembler, const struct decoded *decoded,
			  const ZydisFormatterToken *token, enum instruction_kind kind,
			  struct text *out)
{
	bool is_direct = decoded->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
	ZydisTokenType type, previous = ZYDIS_TOKEN_INVALID;
	size_t start = out->length;
	ZyanConstCharPointer value;

	do {
		if (ZYAN_FAILED(ZydisFormatterTokenGetValue(token, &type, &value)))
			return;
		if (type == ZYDIS_TOKEN_MNEMONIC && previous != type) {
			append_mnemonic(disassembler, decoded, value, out);
		} else if (type == ZYDIS_TOKEN_WHITESPACE && previous == ZYDIS_TOKEN_MNEMONIC) {
			text_align_left(out, start, MNEMONIC_WIDTH);
			text_append_char(out, ' ');
			if (is_transfer(kind) && !is_direct && disassembler->syntax == SYNTAX_ATT)
				text_append_char(out, '*');
		} else if (type == ZYDIS_TOKEN_ADDRESS_ABS && is_transfer(kind) && is_direct) {
			text_append_string(out, value + strlen("0x"));
		} else if (type != ZYDIS_TOKEN_WHITESPACE || previous != ZYDIS_TOKEN_DELIMITER) {
			text_append_string(out, value);
		}
		previous = type;
	} while (ZYAN_SUCCESS(ZydisFormatterTokenNext(&token)));
}

static enum instruction_kind kind_of(const ZydisDecodedInstruction *instruction)
{
	switch (instruction->meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
	case ZYDIS_CATEGORY_UNCOND_BR:
		return INSTRUCTION_JUMP;
	case ZYDIS_CATEGORY_CALL:
		return INSTRUCTION_CALL;
	case ZYDIS_CATEGORY_RET:
		return INSTRUCTION_RETURN;
	default:
		return INSTRUCTION_PLAIN;
	}
}

static void find_target(const struct decoded *decoded, uint64_t address, struct instruction *found)
{
	for (size_t i = 0; i < decoded->instruction.operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];
		bool is_memory = operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
				 operand->mem.base == ZYDIS_REGISTER_RIP;
		bool is_relative =
			operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative;
		ZyanU64 target;

		if ((is_memory || is_relative) &&
		    ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&decoded->instruction, operand, address,
							  &target))) {
			found->target = target;
			found->target_is_memory = is_memory;
		}
	}
}

struct instruction disassemble(const struct disassembler *disassembler, const uint8_t *bytes,
			       size_t size, uint64_t address, struct text *out)
{
	_Alignas(max_align_t) char space[TOKEN_SPACE];
	const ZydisFormatterToken *token;
	struct decoded decoded;

	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&disassembler->decoder, bytes, size,
					       &decoded.instruction, decoded.operands)))
		return lone_byte(bytes, out);
	/* A long nop's register is only a part of its opcode. */
	if (decoded.instruction.meta.category == ZYDIS_CATEGORY_WIDENOP)
		decoded.instruction.operand_count_visible =
			MIN(decoded.instruction.operand_count_visible, 1);
	if (ZYAN_FAILED(ZydisFormatterTokenizeInstruction(
		    &disassembler->formatter, &decoded.instruction, decoded.operands,
		    decoded.instruction.operand_count_visible, space, sizeof(space), address,
		    &token, NULL)))
		return lone_byte(bytes, out);

	struct instruction found = { .size = decoded.instruction.length,
				     .kind = kind_of(&decoded.instruction) };

	find_target(&decoded, address, &found);
	append_tokens(disassembler, &decoded, token, found.kind, out);
	return found;
}

#endif
