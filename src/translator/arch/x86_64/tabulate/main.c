/* Shows Zydis an instance of every opcode, and writes the tables of opcodes.h to the file named. */
#include <err.h>
#include <stdio.h>

#include "translator/arch/x86_64/tabulate/facts.h"

enum {
	ROW_LIMIT = 4096,
	FILLER = 0x9e, /* for immediates; it is also an opcode of 3DNow!, which comes last */
	MEMORY_COLUMNS = 8,
};

/* An instruction up to its opcode. */
struct head {
	uint8_t bytes[8];
	size_t size;
};

struct row {
	uint8_t facts[COLUMN_COUNT];
};

static struct opcode_facts facts[BYTE_VALUES];
static struct row rows[ROW_LIMIT];
static size_t fact_count, row_count = ROW_IS_ESCAPE + 1;

static void append(struct head *head, unsigned byte)
{
	head->bytes[head->size++] = (uint8_t)byte;
}

static uint8_t number_of_facts(struct opcode_facts wanted)
{
	size_t i = 0;

	while (i < fact_count && memcmp(&facts[i], &wanted, sizeof(wanted)))
		i++;
	if (i == COUNT_OF(facts))
		errx(1, "there are too many kinds of opcode");
	facts[i] = wanted;
	fact_count = MAX(fact_count, i + 1);
	return (uint8_t)i;
}

static size_t number_of_row(const struct row *wanted)
{
	size_t i = ROW_IS_ESCAPE + 1;

	while (i < row_count && memcmp(&rows[i], wanted, sizeof(*wanted)))
		i++;
	if (i == COUNT_OF(rows))
		errx(1, "there are too many rows of opcodes");
	rows[i] = *wanted;
	row_count = MAX(row_count, i + 1);
	return i;
}

/* Memory is named with a SIB byte, whose index differs from the register, as a gather's must. */
static bool try_column(struct head head, unsigned column, struct opcode_facts *found)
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

	*found = facts_of(&decoded);
	found->tail = (uint8_t)(decoded.info.length - head.size - (has_modrm ? 1 + in_memory : 0));
	found->traits |= has_modrm ? TRAIT_MODRM : 0;
	return true;
}

/* Where it is the ModRM byte that makes an instruction unknown, that byte is a part of it. */
static size_t finish_row(const struct opcode_facts *found, const bool *known, enum variant unknown)
{
	struct opcode_facts refused = { .form = FORM_REFUSED, .variant = unknown & 31U };
	struct row row;

	for (size_t column = 0; column < COLUMN_COUNT; column++)
		refused.tail |= known[column];
	for (size_t column = 0; column < COLUMN_COUNT; column++)
		row.facts[column] = number_of_facts(known[column] ? found[column] : refused);
	return number_of_row(&row);
}

static bool is_escape(unsigned map, unsigned opcode)
{
	static const uint8_t first_bytes[] = { 0x0f, 0x26, 0x2e, 0x36, 0x3e, 0x62, 0x64, 0x65,
					       0x66, 0x67, 0xc4, 0xc5, 0xf0, 0xf2, 0xf3 };

	if (map == 1)
		return opcode == 0x38 || opcode == 0x3a;
	return !map && (opcode >> 4 == 4 || memchr(first_bytes, (int)opcode, sizeof(first_bytes)));
}

static size_t legacy_row(unsigned meaning, unsigned map, unsigned opcode)
{
	enum {
		REX2 = 0xd5 /* a newer processor may know it */
	};
	struct head head = { { 0x65 }, 1 };
	struct opcode_facts found[COLUMN_COUNT];
	bool known[COLUMN_COUNT];

	if (is_escape(map, opcode))
		return ROW_IS_ESCAPE;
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
		known[column] = try_column(head, column, &found[column]);
	return finish_row(found, known,
			  !map && opcode == REX2 ? VARIANT_UNSUPPORTED : VARIANT_INVALID);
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

/*
 * The length, the mask and the registers can make an opcode invalid, but never another. Whether
 * they do is left to the processor.
 */
static bool try_vector_column(struct vector_opcode is, unsigned column, struct opcode_facts *found)
{
	static const uint8_t other_registers[] = { 0, 2, 3 };
	bool is_evex = is.encoding == ENCODING_EVEX;

	for (unsigned length = 0; length < (is_evex ? 3U : 2U); length++)
		for (unsigned masked = 0; masked <= is_evex; masked++)
			for (size_t i = 0; i < (is_evex ? 1 : COUNT_OF(other_registers)); i++)
				if (try_column(vector_head(is, other_registers[i], length, masked),
					       column, found))
					return true;
	return false;
}

/* Some want a second register that is 0, and some want one that differs from the first. */
static size_t vector_row(struct vector_opcode is)
{
	struct opcode_facts found[COLUMN_COUNT] = { 0 };
	bool known[COLUMN_COUNT];

	for (unsigned reg = 0; reg < MEMORY_COLUMNS; reg++) {
		unsigned first = MEMORY_COLUMNS + 8 * reg;

		known[reg] = try_vector_column(is, reg, &found[reg]);
		known[first] = try_vector_column(is, first, &found[first]) ||
			       try_vector_column(is, first + 1, &found[first]);
		for (unsigned rm = 1; rm < 8; rm++) {
			known[first + rm] = known[first];
			found[first + rm] = found[first];
		}
	}
	return finish_row(found, known, VARIANT_UNSUPPORTED);
}

static void write_legacy_rows(FILE *out)
{
	fputs("const uint16_t legacy_rows[MEANING_COUNT][LEGACY_MAP_COUNT][BYTE_VALUES] = {\n",
	      out);
	for (unsigned meaning = 0; meaning < MEANING_COUNT; meaning++) {
		for (unsigned map = 0; map < LEGACY_MAP_COUNT; map++) {
			fprintf(out, "[%u][%u] = {", meaning, map);
			for (unsigned opcode = 0; opcode < BYTE_VALUES; opcode++)
				fprintf(out, "%zu,", legacy_row(meaning, map, opcode));
			fputs("},\n", out);
		}
	}
	fputs("};\n", out);
}

static void write_vector_rows(FILE *out)
{
	fputs("const uint16_t vector_rows[ENCODING_COUNT][VECTOR_MAP_COUNT][VECTOR_MEANING_COUNT]"
	      "[BYTE_VALUES] = {\n",
	      out);
	for (unsigned i = 0; i < ENCODING_COUNT * VECTOR_MAP_COUNT * VECTOR_MEANING_COUNT; i++) {
		struct vector_opcode is = { i / VECTOR_MEANING_COUNT / VECTOR_MAP_COUNT,
					    i / VECTOR_MEANING_COUNT % VECTOR_MAP_COUNT,
					    i % VECTOR_MEANING_COUNT };

		fprintf(out, "[%u][%u][%u] = {", is.encoding, is.map, is.meaning);
		for (; is.opcode < BYTE_VALUES; is.opcode++)
			fprintf(out, "%zu,", vector_row(is));
		fputs("},\n", out);
	}
	fputs("};\n", out);
}

static void write_facts(FILE *out)
{
	fputs("const uint8_t opcode_rows[][COLUMN_COUNT] = {\n", out);
	for (const struct row *row = rows; row < rows + row_count; row++) {
		fputc('{', out);
		for (size_t column = 0; column < COLUMN_COUNT; column++)
			fprintf(out, "%u,", row->facts[column]);
		fputs("},\n", out);
	}
	fputs("};\nconst struct opcode_facts opcode_facts[] = {\n", out);
	for (const struct opcode_facts *each = facts; each < facts + fact_count; each++)
		fprintf(out, "{%u,%u,%u,%u,%u},\n", each->tail, each->kind, each->form,
			each->variant, each->traits);
	fputs("};\n", out);
}

static void write_modrm_facts(FILE *out)
{
	fputs("const struct modrm_facts modrm_facts[BYTE_VALUES] = {\n", out);
	for (unsigned modrm = 0; modrm < BYTE_VALUES; modrm++) {
		const uint8_t bytes[8] = { 0x8b, (uint8_t)modrm };
		struct decoded decoded;

		if (!decode_with_zydis(bytes, sizeof(bytes), &decoded))
			errx(1, "Zydis cannot decode a mov");
		fprintf(out, "{%u,%u},\n",
			modrm < 0xc0 ? modrm >> 3 & 7 : modrm - 0xc0 + MEMORY_COLUMNS,
			decoded.info.length - 1U);
	}
	fputs("};\n", out);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "name the file to write");

	FILE *out = fopen(argv[1], "w");

	if (!out)
		err(1, "%s", argv[1]);
	fputs("#include \"translator/arch/x86_64/opcodes.h\"\n", out);
	write_legacy_rows(out);
	write_vector_rows(out);
	write_facts(out);
	write_modrm_facts(out);
	if (ferror(out) || fclose(out))
		err(1, "%s", argv[1]);
	return 0;
}
