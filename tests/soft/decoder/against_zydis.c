/* The translator's decoder works from tables. It must read any bytes as Zydis itself does. */
#include <stdio.h>

#include "invent.h"
#include "translator/arch/x86_64/decoder.h"
#include "translator/arch/x86_64/tabulate/facts.h"

enum {
	TRIALS = 2000000,
	PC = 0x400000,
	/* Those that the code around an instruction relies on: the tables may only deny them. */
	PROMISES = TRAIT_SETS_FLAGS | TRAIT_ONLY_COMPARES | TRAIT_WIDE_LEA,
};

static const ZydisDecodedOperand *relative_operand(const struct decoded *zydis)
{
	for (size_t i = 0; i < zydis->info.operand_count; i++) {
		const ZydisDecodedOperand *operand = &zydis->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
		    (operand->mem.base == ZYDIS_REGISTER_RIP ||
		     operand->mem.base == ZYDIS_REGISTER_EIP))
			return operand;
	}
	return NULL;
}

static bool is_register(ZydisRegister named, enum reg reg)
{
	return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, named) ==
	       ZYDIS_REGISTER_RAX + (unsigned)reg;
}

static bool uses(const struct decoded *zydis, enum reg reg, ZydisOperandActions actions)
{
	for (size_t i = 0; i < zydis->info.operand_count; i++) {
		const ZydisDecodedOperand *operand = &zydis->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER
			    ? (operand->actions & actions) && is_register(operand->reg.value, reg)
			    : operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
				      (actions & ZYDIS_OPERAND_ACTION_READ) &&
				      (is_register(operand->mem.base, reg) ||
				       is_register(operand->mem.index, reg)))
			return true;
	}
	return false;
}

static uint64_t address_of(const struct decoded *zydis, const ZydisDecodedOperand *operand)
{
	ZyanU64 address = 0;

	assert_true(ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&zydis->info, operand, PC, &address)));
	return address;
}

static const char *wrong_operand(const struct instruction *ours, const struct decoded *zydis)
{
	const ZydisDecodedOperand *relative = relative_operand(zydis);
	unsigned branch = step_branch(ours->step);
	enum reg overwritten = overwritten_register(ours);

	if (branch && !is_indirect(branch) && ours->target != address_of(zydis, zydis->operands))
		return "target";
	if (encoding_of(ours)->rip_relative != !!relative)
		return "use of %rip";
	if (relative && operand_address(ours) != address_of(zydis, relative))
		return "operand's address";
	if (relative && uses(zydis, unused_register(ours), 0xff))
		return "unused register";
	if (overwritten != NO_REGISTER &&
	    (uses(zydis, overwritten, ZYDIS_OPERAND_ACTION_MASK_READ) ||
	     !uses(zydis, overwritten, ZYDIS_OPERAND_ACTION_WRITE)))
		return "overwritten register";
	return NULL;
}

static const char *wrong_part(const struct instruction *ours, const struct decoded *zydis)
{
	struct opcode_facts facts = facts_of(zydis);

	if (facts.form == FORM_REFUSED || (facts.traits & TRAIT_TAKES_SEGMENT))
		return ours->form == FORM_REFUSED ? NULL : "acceptance";
	if (ours->form == FORM_REFUSED)
		return ours->variant == VARIANT_USES_GS &&
				       memchr(ours->bytes, 0x65, ours->step.length)
			       ? NULL
			       : "refusal";
	if (ours->step.length != zydis->info.length)
		return "length";
	if (ours->step.kind != facts.kind)
		return "kind";
	if (facts.variant != VARIANT_INTERRUPT &&
	    (ours->form != facts.form || ours->variant != facts.variant))
		return "form";
	if (encoding_of(ours)->traits & PROMISES & ~facts.traits)
		return "traits";
	return wrong_operand(ours, zydis);
}

TEST(random_instructions)
{
	uint64_t seed = 1;
	size_t valid = 0, wrong = 0;

	for (size_t i = 0; i < TRIALS; i++) {
		uint8_t bytes[INSTRUCTION_LIMIT + DECODE_SLACK];
		struct instruction ours;
		struct decoded zydis;

		invent(bytes, sizeof(bytes), &seed);
		assert_int_equal(arch_decode(&ours, 1, PC, bytes, INSTRUCTION_LIMIT), 1);
		if (!decode_with_zydis(bytes, INSTRUCTION_LIMIT, &zydis))
			continue;
		valid++;

		const char *part = wrong_part(&ours, &zydis);

		if (!part || ++wrong > 20)
			continue;
		for (size_t at = 0; at < zydis.info.length; at++)
			printf("%02x ", bytes[at]);
		printf("(%s): wrong %s\n", ZydisMnemonicGetString(zydis.info.mnemonic), part);
	}
	assert_int_equal(wrong, 0);
	assert_true(valid > TRIALS / 4);
}

/* It never looks at a byte that the instruction does not have, so one may end a mapping. */
TEST(an_instruction_that_is_cut_short_asks_for_more)
{
	uint64_t seed = 2;

	for (size_t i = 0; i < TRIALS / 4; i++) {
		uint8_t bytes[INSTRUCTION_LIMIT + DECODE_SLACK];
		struct instruction ours;
		struct decoded zydis;

		invent(bytes, sizeof(bytes), &seed);
		if (!decode_with_zydis(bytes, INSTRUCTION_LIMIT, &zydis) ||
		    facts_of(&zydis).form == FORM_REFUSED)
			continue;

		size_t length = zydis.info.length, known = 1 + random_below(&seed, length);

		invent(bytes + known, sizeof(bytes) - known, &seed);
		if (arch_decode(&ours, 1, PC, bytes, known) != (known == length))
			fail_msg("trial %zu: %zu of the %zu bytes of %s", i, known, length,
				 ZydisMnemonicGetString(zydis.info.mnemonic));
	}
}

RUN_TESTS(cmocka_unit_test(random_instructions),
	  cmocka_unit_test(an_instruction_that_is_cut_short_asks_for_more))
