#include "translator/arch/x86_64/tabulate/instances.h"

enum {
	FILLER = 0x9e, /* for immediates; it is also an opcode of 3DNow!, which comes last */
	MEMORY_COLUMNS = 8,
};

/* An instruction up to its opcode. */
struct head {
	uint8_t bytes[8];
	size_t size;
};

static void append(struct head *head, unsigned byte)
{
	head->bytes[head->size++] = (uint8_t)byte;
}

/* Memory is named with a SIB byte, whose index differs from the register, as a gather's must. */
static bool try_column(struct head head, unsigned column, struct instance *found)
{
	bool in_memory = column < MEMORY_COLUMNS;
	uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH + sizeof(head.bytes)];
	struct decoded decoded;

	memset(bytes, FILLER, sizeof(bytes));
	memcpy(bytes, head.bytes, head.size);
	bytes[head.size] = (uint8_t)(in_memory ? column << 3 | 4 : 0xc0 + column - MEMORY_COLUMNS);
	if (in_memory)
		bytes[head.size + 1] = column == 7 ? 0x36 : 0x3e;
	if (!decode_with_zydis(bytes, sizeof(bytes), &decoded))
		return false;

	bool has_modrm = decoded.info.attributes &
			 (in_memory ? ZYDIS_ATTRIB_HAS_SIB : ZYDIS_ATTRIB_HAS_MODRM);

	*found = (struct instance){ true, facts_of(&decoded), usage_of(&decoded) };
	found->facts.tail =
		(uint8_t)(decoded.info.length - head.size - (has_modrm ? 1 + in_memory : 0));
	found->facts.traits |= has_modrm ? TRAIT_MODRM : 0;
	return true;
}

static bool is_escape(unsigned map, unsigned opcode)
{
	static const uint8_t first_bytes[] = { 0x0f, 0x26, 0x2e, 0x36, 0x3e, 0x62, 0x64, 0x65,
					       0x66, 0x67, 0xc4, 0xc5, 0xf0, 0xf2, 0xf3 };

	if (map == 1)
		return opcode == 0x38 || opcode == 0x3a;
	return !map && (opcode >> 4 == 4 || memchr(first_bytes, (int)opcode, sizeof(first_bytes)));
}

static enum variant find_legacy(unsigned meaning, unsigned map, unsigned opcode,
				struct instance *row)
{
	enum {
		REX2 = 0xd5 /* a newer processor may know it */
	};
	struct head head = { { 0x65 }, 1 };

	if (is_escape(map, opcode))
		return VARIANT_NONE;
	if (meaning >> 1 & HAS_SHORT_OPERAND)
		append(&head, 0x66);
	if (meaning >> 1 & (HAS_REPNE | HAS_REP))
		append(&head, meaning >> 1 & HAS_REP ? 0xf3 : 0xf2);
	if (meaning & 1)
		append(&head, 0x48);
	if (map)
		append(&head, 0x0f);
	if (map > 1)
		append(&head, map == 2 ? 0x38 : 0x3a);
	append(&head, opcode);
	for (unsigned column = 0; column < COLUMN_COUNT; column++)
		try_column(head, column, &row[column]);
	return !map && opcode == REX2 ? VARIANT_UNSUPPORTED : VARIANT_INVALID;
}

struct vector_opcode {
	enum vector_encoding encoding;
	unsigned map, meaning, opcode;
};

static struct head vector_head(struct vector_opcode is, unsigned vvvv, unsigned length, bool masked)
{
	static const uint8_t first_bytes[ENCODING_COUNT] = { 0xc4, 0x8f, 0x62 };
	bool is_evex = is.encoding == ENCODING_EVEX;
	struct head head = { { 0x65, first_bytes[is.encoding] }, 2 };

	append(&head, (is_evex ? 0xf0 : 0xe0) | is.map |
			      (is.encoding == ENCODING_XOP ? FIRST_XOP_MAP : 0));
	append(&head, (is.meaning & 1) << 7 | (~vvvv & 15) << 3 | (is_evex ? 1 : length) << 2 |
			      is.meaning >> 1);
	if (is_evex)
		append(&head, length << 5 | 8 | masked);
	append(&head, is.opcode);
	return head;
}

static bool try_length(struct vector_opcode is, unsigned column, unsigned length,
		       struct instance *found)
{
	static const uint8_t other_registers[] = { 0, 2, 3 };
	bool is_evex = is.encoding == ENCODING_EVEX;

	for (unsigned masked = 0; masked <= is_evex; masked++)
		for (size_t i = 0; i < (is_evex ? 1 : COUNT_OF(other_registers)); i++)
			if (try_column(vector_head(is, other_registers[i], length, masked), column,
				       found))
				return true;
	return false;
}

/*
 * The length, the mask and the registers can make an opcode invalid, but never another. Whether
 * they do is left to the processor.
 */
static bool try_vector_column(struct vector_opcode is, unsigned column, struct instance *found)
{
	for (unsigned length = 0; length < (is.encoding == ENCODING_EVEX ? 3U : 2U); length++) {
		struct instance longer;

		if (!found->is_known)
			try_length(is, column, length, found);
		else if (try_length(is, column, length, &longer))
			found->usage.sizes[length] = longer.usage.sizes[length];
	}
	return found->is_known;
}

/* Some want a second register that is 0, and some want one that differs from the first. */
static enum variant find_vector(struct vector_opcode is, struct instance *row)
{
	for (unsigned reg = 0; reg < MEMORY_COLUMNS; reg++) {
		unsigned first = MEMORY_COLUMNS + 8 * reg;

		try_vector_column(is, reg, &row[reg]);
		if (!try_vector_column(is, first, &row[first]))
			try_vector_column(is, first + 1, &row[first]);
		for (unsigned rm = 1; rm < 8; rm++)
			row[first + rm] = row[first];
	}
	return VARIANT_UNSUPPORTED;
}

enum variant find_instances(unsigned number, struct instance row[COLUMN_COUNT])
{
	unsigned opcode = number % BYTE_VALUES, table = number / BYTE_VALUES;

	memset(row, 0, COLUMN_COUNT * sizeof(*row));
	if (number < LEGACY_OPCODE_COUNT)
		return find_legacy(table / LEGACY_MAP_COUNT, table % LEGACY_MAP_COUNT, opcode, row);
	table -= LEGACY_OPCODE_COUNT / BYTE_VALUES;
	return find_vector((struct vector_opcode){ table / VECTOR_MEANING_COUNT / VECTOR_MAP_COUNT,
						   table / VECTOR_MEANING_COUNT % VECTOR_MAP_COUNT,
						   table % VECTOR_MEANING_COUNT, opcode },
			   row);
}
