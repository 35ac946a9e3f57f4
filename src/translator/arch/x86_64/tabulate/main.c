/* Writes the tables of opcodes.h and usage.h to the file named. */
#include <err.h>
#include <stdio.h>

#include "translator/arch/x86_64/tabulate/instances.h"

enum {
	ROW_LIMIT = 4096
};

struct row {
	uint16_t columns[COLUMN_COUNT];
};

/* Each distinct item once, in order of first sight. */
struct collection {
	void *items;
	size_t size;
	size_t limit;
	size_t first; /* the numbers below it are kept free */
	size_t count;
	size_t latest;
};

static struct {
	struct opcode_facts facts[BYTE_VALUES];
	struct row fact_rows[ROW_LIMIT];
	struct usage usages[ROW_LIMIT];
	struct row usage_rows[ROW_LIMIT];
} room;

#define IN(array, first) .items = (array), sizeof(*(array)), COUNT_OF(array), first, first, first

static struct collection facts = { IN(room.facts, 0) };
static struct collection fact_rows = { IN(room.fact_rows, ROW_IS_ESCAPE + 1) };
static struct collection usage_list = { IN(room.usages, 0) };
static struct collection usage_row_list = { IN(room.usage_rows, 0) };
static uint16_t fact_row_of[OPCODE_COUNT], usage_row_of[OPCODE_COUNT];

static bool holds_at(const struct collection *collection, size_t number, const void *item)
{
	return number < collection->count &&
	       !memcmp((char *)collection->items + number * collection->size, item,
		       collection->size);
}

static uint16_t number_of(struct collection *collection, const void *item)
{
	size_t number = holds_at(collection, collection->latest, item) ? collection->latest
								       : collection->first;

	while (number < collection->count && !holds_at(collection, number, item))
		number++;
	if (number == collection->limit)
		errx(1, "there are too many kinds of opcode");
	memcpy((char *)collection->items + number * collection->size, item, collection->size);
	collection->count = MAX(collection->count, number + 1);
	collection->latest = number;
	return (uint16_t)number;
}

/* Where it is the ModRM byte that makes an instruction unknown, that byte is a part of it. */
static void tabulate(unsigned opcode)
{
	struct instance found[COLUMN_COUNT];
	enum variant unknown = find_instances(opcode, found);
	struct opcode_facts refused = { .form = FORM_REFUSED, .variant = unknown & 31U };
	struct row of_facts, of_usages;

	if (!unknown)
		return;
	for (size_t column = 0; column < COLUMN_COUNT; column++)
		refused.tail |= found[column].is_known;
	for (size_t column = 0; column < COLUMN_COUNT; column++) {
		of_facts.columns[column] =
			number_of(&facts, found[column].is_known ? &found[column].facts : &refused);
		of_usages.columns[column] = number_of(&usage_list, &found[column].usage);
	}
	fact_row_of[opcode] = number_of(&fact_rows, &of_facts);
	usage_row_of[opcode] = number_of(&usage_row_list, &of_usages);
}

/* C lets the inner braces of an array of arrays go. */
static void write_numbers(FILE *out, const char *declaration, const uint16_t *numbers, size_t count)
{
	fprintf(out, "const %s = {", declaration);
	for (size_t i = 0; i < count; i++)
		fprintf(out, "%s%u,", i % COLUMN_COUNT ? "" : "\n", numbers[i]);
	fputs("};\n", out);
}

static void write_facts(FILE *out)
{
	const struct opcode_facts *first = facts.items;

	write_numbers(out, "uint16_t legacy_rows[MEANING_COUNT][LEGACY_MAP_COUNT][BYTE_VALUES]",
		      fact_row_of, LEGACY_OPCODE_COUNT);
	write_numbers(out,
		      "uint16_t vector_rows[ENCODING_COUNT][VECTOR_MAP_COUNT][VECTOR_MEANING_COUNT]"
		      "[BYTE_VALUES]",
		      fact_row_of + LEGACY_OPCODE_COUNT, OPCODE_COUNT - LEGACY_OPCODE_COUNT);
	write_numbers(out, "uint8_t opcode_rows[][COLUMN_COUNT]", fact_rows.items,
		      fact_rows.count * COLUMN_COUNT);
	fputs("const struct opcode_facts opcode_facts[] = {\n", out);
	for (const struct opcode_facts *each = first; each < first + facts.count; each++)
		fprintf(out, "{%u,%u,%u,%u,%u},\n", each->tail, each->kind, each->form,
			each->variant, each->traits);
	fputs("};\n", out);
}

static void write_usages(FILE *out)
{
	const struct usage *first = usage_list.items;

	write_numbers(out, "uint16_t usage_row_numbers[OPCODE_COUNT]", usage_row_of, OPCODE_COUNT);
	write_numbers(out, "uint16_t usage_rows[][COLUMN_COUNT]", usage_row_list.items,
		      usage_row_list.count * COLUMN_COUNT);
	fputs("const struct usage usages[] = {\n", out);
	for (const struct usage *each = first; each < first + usage_list.count; each++) {
		fprintf(out, "{%u,%u,%u,%u,{%u,%u,%u,%u},%d,%u,{%u,%u,%u},%u,{", each->reads,
			each->writes, each->class, each->traits, each->roles[0], each->roles[1],
			each->roles[2], each->roles[3], each->stack_step, each->kind,
			each->sizes[0], each->sizes[1], each->sizes[2], each->element_size);
		for (const struct implied_use *use = each->implied; use < each->implied + USE_LIMIT;
		     use++)
			fprintf(out, "{%u,%u,%u},", use->base, use->size, use->kind);
		fputs("}},\n", out);
	}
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
		fprintf(out, "{%u,%u},\n", modrm < 0xc0 ? modrm >> 3 & 7 : modrm - 0xc0 + 8,
			decoded.info.length - 1U);
	}
	fputs("};\n", out);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "name the file to write");
	for (unsigned opcode = 0; opcode < OPCODE_COUNT; opcode++)
		tabulate(opcode);

	FILE *out = fopen(argv[1], "w");

	if (!out)
		err(1, "%s", argv[1]);
	fputs("#include \"translator/arch/x86_64/usage.h\"\n"
	      "#pragma GCC diagnostic ignored \"-Wmissing-braces\"\n",
	      out);
	write_facts(out);
	write_modrm_facts(out);
	write_usages(out);
	if (ferror(out) || fclose(out))
		err(1, "%s", argv[1]);
	return 0;
}
