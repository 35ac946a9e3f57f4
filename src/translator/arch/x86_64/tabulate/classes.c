/* Sorting instructions into the models' classes, by their names. Counts depend on every rule. */
#include <err.h>
#include <regex.h>

#include "translator/arch/x86_64/tabulate/usage.h"

/* The first whose pattern is the whole name. */
static const struct {
	const char *pattern;
	enum operation_class class;
} rules[] = {
	{ "nop|endbr..|vzeroupper|fwait|fxch", CLASS_NOTHING },
	{ "jmp|j.{1,4}", CLASS_BRANCH },
	{ "call|ret|loop.*", CLASS_FAR_BRANCH },
	{ "i?div", CLASS_DIVIDE },
	{ "i?mul|mulx", CLASS_MULTIPLY },
	{ "popcnt|[lt]zcnt|bs[fr]|pdep|pext|crc32|sh[lr]d|bextr|rc[lr]", CLASS_BITS },
	{ "cmov.*|set.{1,3}|adc|sbb|ad[co]x|s[ah][lr]x?|ro[lr]x?|bt[crs]?", CLASS_SELECT },
	{ "mov|movzx|push|pop|prefetch.*|movnti", CLASS_MOVE },
	{ "[lms]fence|rdtscp?|rdpid|rdpmc|serialize|clflush.*|clwb|pause|xgetbv", CLASS_SERIAL },
	{ "popfq?|(rd|wr)(pkru|fsbase)|lsl", CLASS_SERIAL },
	{ "cpuid|rdrand|rdseed|f?x(save|rstor).*|fn?(ld|st)env|fnsave|frstor",
	  CLASS_LONG_SEQUENCE },
	{ "f(sin|cos|sincos|ptan|patan|yl2x|yl2xp1|2xm1|prem1?)", CLASS_LONG_SEQUENCE },
	{ "v?p?(gather|scatter).*", CLASS_GATHER },
	{ "v?pcmp[ei]str[im]|v?dpp.|v?p?h(add|sub).*|v?(ld|st)mxcsr|enter|pushfq?",
	  CLASS_SEQUENCE },
	{ "v?maskmov.*|vpmaskmov.|fldcw|frndint|fscale|fxtract|std|cmpxchg.*", CLASS_SEQUENCE },
	/* Chains through the x87's stack are not followed, so each of these is taken to wait. */
	{ "fi?(add|sub|mul).*|fild|fist.*", CLASS_SEQUENCE },
	{ "v?div.[sh]", CLASS_FLOAT_DIVIDE },
	{ "v?div.d|fi?div.*", CLASS_DOUBLE_DIVIDE },
	{ "v?sqrt.[sh]", CLASS_FLOAT_ROOT },
	{ "v?sqrt.d|fsqrt", CLASS_DOUBLE_ROOT },
	{ "v?cvt.*|v?round..|vrndscale..", CLASS_CONVERT },
	{ "v?mul[sp].|vfn?m(add|sub).*|v?pmul.*|v?pmadd.*|vpdp.*|v?rcp.*|v?rsqrt.*",
	  CLASS_FLOAT_MULTIPLY },
	{ "v?aes.*|sha(1|256).*|v?pclmul.*|v?gf2p8.*", CLASS_FLOAT_MULTIPLY },
	{ "v?(add|sub|addsub|min|max|cmp|u?comi)[sp][sdh]|v?psadbw|fu?com.*", CLASS_FLOAT_ADD },
	{ "v?p?movmsk.*|v?p(extr|insr).|v?ptest|vtestp.|v?extractps|k(mov|or)?(mov|test).",
	  CLASS_TRANSFER },
	{ "vperm(2.*|[dqbw]|p.|[it]2.*)|v(insert|extract)[fi].*|vp?(compress|expand).*",
	  CLASS_TRANSFER },
	{ "v?p?(shuf|unpck|ack|align|broadcast|blendv|permil|insertps).*|v?pmov[sz]x.*",
	  CLASS_SHUFFLE },
	{ "v?mov([au]p.|dq[au].*|nt.*|s[sd]|[dq])|v?lddqu", CLASS_MOVE },
};

/* Or CLASS_COUNT. */
static enum operation_class class_by_name(ZydisMnemonic mnemonic)
{
	static uint8_t known[ZYDIS_MNEMONIC_MAX_VALUE + 1]; /* each plus one */
	static regex_t compiled[COUNT_OF(rules)];
	static bool is_compiled;
	const char *name = ZydisMnemonicGetString(mnemonic);

	for (size_t i = 0; !is_compiled && i < COUNT_OF(rules); i++)
		if (regcomp(&compiled[i], rules[i].pattern, REG_EXTENDED))
			errx(1, "cannot compile '%s'", rules[i].pattern);
	is_compiled = true;
	for (size_t i = 0; !known[mnemonic]; i++) {
		regmatch_t match;

		if (i == COUNT_OF(rules))
			known[mnemonic] = CLASS_COUNT + 1;
		else if (!regexec(&compiled[i], name, 1, &match, 0) && !match.rm_so &&
			 !name[match.rm_eo])
			known[mnemonic] = (uint8_t)(rules[i].class + 1);
	}
	return known[mnemonic] - 1U;
}

static size_t vector_operands(const struct decoded *decoded)
{
	size_t count = 0;

	for (size_t i = 0; i < decoded->info.operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];

		count += operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
			 operand->reg.value >= ZYDIS_REGISTER_MM0 &&
			 operand->reg.value <= ZYDIS_REGISTER_ZMM31;
	}
	return count;
}

static bool has_memory_operand(const struct decoded *decoded)
{
	return decoded->operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY ||
	       decoded->operands[1].type == ZYDIS_OPERAND_TYPE_MEMORY;
}

static bool moves_long_double(const struct decoded *decoded)
{
	for (size_t i = 0; i < decoded->info.operand_count; i++)
		if (decoded->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY &&
		    decoded->operands[i].element_type == ZYDIS_ELEMENT_TYPE_FLOAT80)
			return true;
	return false;
}

bool picks_bit(const struct decoded *decoded)
{
	ZydisMnemonic mnemonic = decoded->info.mnemonic;

	return (mnemonic == ZYDIS_MNEMONIC_BT || mnemonic == ZYDIS_MNEMONIC_BTC ||
		mnemonic == ZYDIS_MNEMONIC_BTR || mnemonic == ZYDIS_MNEMONIC_BTS) &&
	       decoded->operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY &&
	       decoded->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER;
}

enum operation_class class_of(const struct decoded *decoded)
{
	const ZydisDecodedInstruction *info = &decoded->info;
	enum operation_class class = class_by_name(info->mnemonic);

	if (is_string(info))
		return decoded->operands[0].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
				       decoded->operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY
			       ? CLASS_BULK
			       : CLASS_SCAN;
	if (picks_bit(decoded))
		return CLASS_SEQUENCE;
	if (class == CLASS_DIVIDE && info->operand_width == 64)
		return CLASS_LONG_DIVIDE;
	if (class == CLASS_BRANCH && !info->raw.imm[0].is_relative)
		return CLASS_FAR_BRANCH;
	if (class == CLASS_MOVE && vector_operands(decoded) == 1 && !has_memory_operand(decoded))
		return CLASS_TRANSFER;
	if (class != CLASS_COUNT)
		return class;
	if (moves_long_double(decoded))
		return CLASS_SEQUENCE;
	return vector_operands(decoded) ? CLASS_VECTOR : CLASS_SIMPLE;
}

bool cancels_itself(const struct decoded *decoded)
{
	static const char *const stems[] = { "xor", "pxor", "sub", "psub", "pcmpeq", "pcmpgt" };
	const char *name = ZydisMnemonicGetString(decoded->info.mnemonic);

	name += *name == 'v';
	for (size_t i = 0; i < COUNT_OF(stems); i++)
		if (!strncmp(name, stems[i], strlen(stems[i])))
			return class_of(decoded) != CLASS_FLOAT_ADD;
	return false;
}
