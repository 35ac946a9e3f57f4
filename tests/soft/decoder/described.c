/* The models are told of an instruction from tables. They must hear what Zydis itself says. */
#include <stdio.h>

#include "invent.h"
#include "translator/arch/x86_64/decoder.h"
#include "translator/arch/x86_64/tabulate/facts.h"

enum {
	TRIALS = 2000000,
	PC = 0x400000,
	LARGEST_ACCESS = 64, /* of saved state, the models see only the start */
	STRING_REGISTERS = 1 << RSI | 1 << RDI | 1 << RCX,
};

static uint8_t number_of(ZydisRegister named)
{
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, named);

	return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15
		       ? (uint8_t)(whole - ZYDIS_REGISTER_RAX)
		       : NO_ADDRESS_REGISTER;
}

static bool is_of(const struct decoded *zydis, ZydisInstructionCategory category)
{
	return zydis->info.meta.category == category;
}

/* 0 for no use: an address that is only named. */
static uint8_t kind_of(const struct decoded *zydis, const ZydisDecodedOperand *operand)
{
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
	    (operand->mem.type != ZYDIS_MEMOP_TYPE_MEM &&
	     operand->mem.type != ZYDIS_MEMOP_TYPE_VSIB) ||
	    zydis->info.mnemonic == ZYDIS_MNEMONIC_NOP)
		return 0;
	if (is_of(zydis, ZYDIS_CATEGORY_PREFETCH) || is_of(zydis, ZYDIS_CATEGORY_PREFETCHWT1))
		return USE_HINTS;
	return (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ ? USE_LOADS : 0) |
	       (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ? USE_STORES : 0);
}

/* How many elements these move is known only when they run, so one stands for all. */
static uint8_t size_of(const struct decoded *zydis, const ZydisDecodedOperand *operand)
{
	bool varies = is_of(zydis, ZYDIS_CATEGORY_COMPRESS) || is_of(zydis, ZYDIS_CATEGORY_EXPAND);

	return (uint8_t)MIN(MAX((varies ? operand->element_size : operand->size) / 8, 1),
			    LARGEST_ACCESS);
}

/* Zydis 4.0 names %r13d where a SIB byte has no base; the processor and binutils name none. */
static uint8_t base_of(const struct decoded *zydis, const ZydisDecodedOperand *operand)
{
	const ZydisDecodedInstruction *info = &zydis->info;
	bool has_none = operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM &&
			(info->attributes & ZYDIS_ATTRIB_HAS_SIB) && !info->raw.modrm.mod &&
			info->raw.sib.base == SIB_NO_BASE;

	return has_none ? NO_ADDRESS_REGISTER : number_of(operand->mem.base);
}

/* Zydis leaves it to its reader that a push goes below the pointer, and a pop moves it first. */
static struct memory_use use_of(const struct decoded *zydis, const ZydisDecodedOperand *operand)
{
	uint8_t base = base_of(zydis, operand), index = number_of(operand->mem.index);
	bool is_named = operand->visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT;
	/* That of movdir64b, which is always in %es, though Zydis gives it the prefix. */
	bool is_portal = !is_named && operand->size == 8 * LARGEST_ACCESS;
	bool is_stack = !is_named && !is_portal && (base == RSP || base == RBP);
	bool is_misread = base != number_of(operand->mem.base);
	bool has_index = index != NO_ADDRESS_REGISTER;
	bool is_fixed = base == NO_ADDRESS_REGISTER && !has_index;
	struct memory_use use = {
		is_misread ? zydis->info.raw.disp.value : operand->mem.disp.value,
		{ base, index, has_index ? (uint8_t)__builtin_ctz(operand->mem.scale) : 0,
		  operand->mem.segment == ZYDIS_REGISTER_FS && !is_portal,
		  zydis->info.address_width == 32 && !is_stack && !is_fixed },
		size_of(zydis, operand),
		kind_of(zydis, operand),
	};
	ZyanU64 address;

	if (is_fixed && ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&zydis->info, operand, PC, &address)))
		use.displacement = (int64_t)address;
	if (is_fixed && zydis->info.address_width == 32)
		use.displacement = (uint32_t)use.displacement;
	if (is_stack && (use.kind & USE_STORES))
		use.displacement -= use.size;
	if (is_named && base == RSP && zydis->info.mnemonic == ZYDIS_MNEMONIC_POP)
		use.displacement += use.size;
	if (use.form.is_narrow) {
		use.form.addend = (int32_t)use.displacement;
		use.displacement = 0;
	}
	if (zydis->info.mnemonic == ZYDIS_MNEMONIC_XLAT) {
		use.form.index = RAX;
		use.form.has_byte_index = true;
	}
	return use;
}

static const char *wrong_in_use(struct memory_use ours, struct memory_use theirs)
{
	if (ours.kind != theirs.kind)
		return "kind";
	if (ours.form.base != theirs.form.base || ours.form.index != theirs.form.index ||
	    ours.form.shift != theirs.form.shift ||
	    ours.form.has_byte_index != theirs.form.has_byte_index)
		return "registers of the address";
	if (ours.form.in_thread_data != theirs.form.in_thread_data)
		return "segment";
	if (ours.form.is_narrow != theirs.form.is_narrow)
		return "width of the address";
	if (ours.size != theirs.size && ours.kind != USE_HINTS)
		return "size";
	if (ours.form.addend != theirs.form.addend)
		return "displacement before the cut";
	return ours.displacement != theirs.displacement ? "displacement" : NULL;
}

/* There are as many elements as the fewer of the indices and of what the data register holds. */
static const char *wrong_in_indices(struct index_vector ours, const struct decoded *zydis)
{
	for (const ZydisDecodedOperand *operand = zydis->operands;
	     operand < zydis->operands + zydis->info.operand_count; operand++) {
		if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
		    operand->mem.type != ZYDIS_MEMOP_TYPE_VSIB)
			continue;

		const char *name = ZydisMnemonicGetString(zydis->info.mnemonic);
		bool are_wide = strstr(name, "erq") || strstr(name, "0q") || strstr(name, "1q");
		unsigned bits =
			ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, operand->mem.index);
		unsigned count = MIN(bits / (are_wide ? 64U : 32U),
				     zydis->info.avx.vector_length / (unsigned)operand->size);

		return ours.number != (uint8_t)ZydisRegisterGetId(operand->mem.index) ||
				       ours.count != count || ours.are_wide != are_wide ||
				       1 << ours.shift != operand->mem.scale
			       ? "indices"
			       : NULL;
	}
	return ours.count ? "indices" : NULL;
}

/* The loads come first. */
static const char *wrong_in_uses(const struct operation *ours, const struct decoded *zydis)
{
	size_t count = 0;

	for (int loads = 1; loads >= 0; loads--)
		for (size_t i = 0; i < zydis->info.operand_count; i++) {
			uint8_t kind = kind_of(zydis, &zydis->operands[i]);

			if (!kind || (kind & USE_LOADS) != loads || count == USE_LIMIT)
				continue;
			if (count == ours->use_count)
				return "number of uses";

			const char *part = wrong_in_use(ours->uses[count++],
							use_of(zydis, &zydis->operands[i]));

			if (part)
				return part;
		}
	return count != ours->use_count ? "number of uses" : wrong_in_indices(ours->indices, zydis);
}

static uint32_t written_registers(const struct decoded *zydis)
{
	uint32_t written = 0;

	for (size_t i = 0; i < zydis->info.operand_count; i++) {
		const ZydisDecodedOperand *operand = &zydis->operands[i];

		if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
			continue;

		uint8_t number = number_of(operand->reg.value);

		if (number < REGISTER_COUNT && (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			written |= 1U << number;
	}
	return written;
}

/* Zydis does not list all that a string instruction steps. */
static const char *wrong_in_changes(const struct operation *ours, const struct decoded *zydis)
{
	uint32_t changed = ours->changes | (ours->step ? 1U << ours->stepped : 0);
	uint32_t written = written_registers(zydis);
	uint32_t unlisted =
		is_of(zydis, ZYDIS_CATEGORY_STRINGOP) || is_of(zydis, ZYDIS_CATEGORY_IOSTRINGOP)
			? STRING_REGISTERS
			: 0;

	if (written & ~changed)
		return "changes: too few";
	return changed & ~written & ~unlisted ? "changes: too many" : NULL;
}

/* A bit for each that a field of the encoding names, and that is used so. */
static uint64_t named_vectors(const struct decoded *zydis, unsigned actions)
{
	uint64_t vectors = 0;

	for (size_t i = 0; i < zydis->info.operand_count; i++) {
		const ZydisDecodedOperand *operand = &zydis->operands[i];
		bool is_named = operand->encoding >= ZYDIS_OPERAND_ENCODING_MODRM_REG &&
				operand->encoding <= ZYDIS_OPERAND_ENCODING_NDSNDD;

		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && is_named &&
		    (operand->actions & actions) && operand->reg.value >= ZYDIS_REGISTER_XMM0 &&
		    operand->reg.value <= ZYDIS_REGISTER_ZMM31)
			vectors |= UINT64_C(1) << ZydisRegisterGetId(operand->reg.value);
	}
	return vectors;
}

/* Of those that are written, a gather's mask is left out. */
static const char *wrong_in_vectors(const struct operation *ours, const struct decoded *zydis)
{
	uint64_t reads = ours->reads >> REGISTER_COUNT, writes = ours->writes >> REGISTER_COUNT;
	uint64_t written = named_vectors(zydis, ZYDIS_OPERAND_ACTION_MASK_WRITE);

	if (is_of(zydis, ZYDIS_CATEGORY_AVX2GATHER))
		written = UINT64_C(1) << ZydisRegisterGetId(zydis->operands[0].reg.value);
	if (writes != written || (writes & (writes - 1)))
		return "vectors written";
	return reads & ~named_vectors(zydis, UINT_MAX) ? "vectors read" : NULL;
}

typedef const char *judge(const struct operation *ours, const struct decoded *zydis);

/* One example of each mnemonic. */
static void complain(const uint8_t *bytes, const struct decoded *zydis, const char *part,
		     bool *shown)
{
	if (shown[zydis->info.mnemonic])
		return;
	shown[zydis->info.mnemonic] = true;
	for (size_t at = 0; at < zydis->info.length; at++)
		printf("%02x ", bytes[at]);
	printf("(%s): wrong %s\n", ZydisMnemonicGetString(zydis->info.mnemonic), part);
}

/* Few random bytes are right for EVEX: it has reserved bits, and most forms leave fields unused. */
static void favour_evex(uint8_t *bytes, uint64_t *seed)
{
	static const uint8_t maps[] = { 1, 1, 2, 2, 2, 3, 5, 6 };

	bytes[0] = EVEX;
	bytes[1] = (uint8_t)(random_next(seed) & 0xf0) | maps[random_below(seed, sizeof(maps))];
	bytes[2] = (uint8_t)random_next(seed) | (random_below(seed, 4) ? 0x7c : 0x04);

	uint64_t last = random_next(seed);

	bytes[3] = (uint8_t)(last & 0x71) | (last >> 8 & 31 ? 0x08 : 0);
}

static void assert_agreement(judge *wrong_part, uint64_t seed)
{
	bool shown[ZYDIS_MNEMONIC_MAX_VALUE + 1] = { 0 };
	size_t valid = 0, compressed = 0, wrong = 0;

	for (size_t i = 0; i < TRIALS; i++) {
		uint8_t bytes[INSTRUCTION_LIMIT + DECODE_SLACK];
		struct instruction item;
		struct operation ours;
		struct decoded zydis;

		invent(bytes, sizeof(bytes), &seed);
		if (i % 2)
			favour_evex(bytes, &seed);
		assert_int_equal(arch_decode(&item, 1, PC, bytes, INSTRUCTION_LIMIT), 1);
		if (item.form == FORM_REFUSED ||
		    !decode_with_zydis(bytes, INSTRUCTION_LIMIT, &zydis))
			continue;
		valid++;
		compressed += zydis.info.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX &&
			      zydis.info.raw.disp.size == 8;
		arch_describe(&item, &ours);

		const char *part = wrong_part(&ours, &zydis);

		if (part) {
			wrong++;
			complain(bytes, &zydis, part, shown);
		}
	}
	assert_int_equal(wrong, 0);
	assert_true(valid > TRIALS / 5 && compressed > TRIALS / 200);
}

TEST(uses_of_memory)
{
	assert_agreement(wrong_in_uses, 3);
}

TEST(changed_registers)
{
	assert_agreement(wrong_in_changes, 4);
}

TEST(vector_registers)
{
	assert_agreement(wrong_in_vectors, 5);
}

RUN_TESTS(cmocka_unit_test(vector_registers), cmocka_unit_test(uses_of_memory),
	  cmocka_unit_test(changed_registers))
