#include "symbol/go_table.h"

#include <limits.h>

#define MAGIC_GO_1_16 0xfffffffaU
#define MAGIC_GO_1_18 0xfffffff0U
#define MAGIC_GO_1_20 0xfffffff1U

enum {
	/* Words of the runtime's description of a module, whose first points to the table. */
	MODULE_TEXT_WORD = 22,
	/* Bytes of a function's record, from the end of its entry address. */
	FIELD_NAME = 0,
	FIELD_FILE_RUNS = 16,
	FIELD_LINE_RUNS = 20,
	FIELD_UNIT = 28,
};

static struct cursor from_offset(struct cursor whole, uint64_t offset)
{
	cursor_bytes(&whole, offset);
	return whole;
}

static uint64_t number_at(struct cursor whole, uint64_t offset, size_t size)
{
	cursor_bytes(&whole, offset);
	return cursor_unsigned(&whole, size);
}

static struct cursor section_bytes(const struct elf_file *file, const char *name, uint64_t *address)
{
	Elf_Scn *section = elf_file_section(file, name);
	const Elf_Data *data = elf_rawdata(section, NULL);
	GElf_Shdr header;

	if (!data || !data->d_buf || !gelf_getshdr(section, &header))
		return (struct cursor){ 0 };
	*address = header.sh_addr;
	return cursor_over(data->d_buf, data->d_size, elf_file_is_big_endian(file));
}

/* The pointer at a link address. Some linkers leave it zero, for the loader to fill in. */
static uint64_t pointer_value(const struct elf_file *file, uint64_t address, uint64_t stored)
{
	Elf_Data *data = elf_getdata(
		elf_file_section(file, ".rela.dyn") ?: elf_file_section(file, ".rela"), NULL);
	GElf_Rela entry;

	for (int i = 0; !stored && i < INT_MAX && gelf_getrela(data, i, &entry); i++)
		if (entry.r_offset == address)
			return (uint64_t)entry.r_addend;
	return stored;
}

/* Since Go 1.26 only the module's description says where the code starts. */
static uint64_t text_of_module(const struct elf_file *file, uint64_t table_address, size_t word)
{
	uint64_t address = 0, offset = MODULE_TEXT_WORD * word;
	struct cursor module = section_bytes(file, ".go.module", &address);

	if (pointer_value(file, address, number_at(module, 0, word)) != table_address)
		return 0;
	return pointer_value(file, address + offset, number_at(module, offset, word));
}

static bool read_header(struct go_table *table, const struct elf_file *file, struct cursor whole,
			uint64_t address)
{
	struct cursor in = whole;
	uint32_t magic = cursor_u32(&in);
	unsigned padding = cursor_u16(&in), quantum = cursor_u8(&in);
	size_t word = cursor_u8(&in);
	bool has_offsets = magic == MAGIC_GO_1_18 || magic == MAGIC_GO_1_20;

	if ((!has_offsets && magic != MAGIC_GO_1_16) || padding || !quantum || quantum > 4 ||
	    (word != 4 && word != 8))
		return false;

	struct go_table found = { .count = cursor_unsigned(&in, word),
				  .field_size = has_offsets ? 4 : word,
				  .quantum = quantum };
	struct cursor *parts[] = { &found.names, &found.units, &found.files, &found.runs,
				   &found.functions };

	cursor_unsigned(&in, word); /* the number of files */

	uint64_t text_at = address + (whole.left - in.left);
	uint64_t text = has_offsets ? cursor_unsigned(&in, word) : 0;

	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		*parts[i] = from_offset(whole, cursor_unsigned(&in, word));
		if (parts[i]->overrun || parts[i]->left > in.left)
			return false;
	}
	if (!found.count || found.count >= found.functions.left / (2 * found.field_size))
		return false;
	if (has_offsets) {
		found.text =
			pointer_value(file, text_at, text) ?: text_of_module(file, address, word);
		if (!found.text)
			return false;
	}
	*table = found;
	return true;
}

static bool search(struct go_table *table, const struct elf_file *file, struct cursor bytes,
		   uint64_t address)
{
	for (; bytes.left; address += 4, cursor_bytes(&bytes, 4))
		if (read_header(table, file, bytes, address))
			return true;
	return false;
}

static void search_segments(struct go_table *table, const struct elf_file *file)
{
	size_t size = 0;
	const char *bytes = elf_rawfile(file->elf, &size);
	struct cursor whole = cursor_over(bytes, bytes ? size : 0, elf_file_is_big_endian(file));

	for (size_t i = 0; !table->count && i < file->load_count; i++) {
		const GElf_Phdr *load = &file->loads[i];
		struct cursor rest = from_offset(whole, load->p_offset);

		if (!(load->p_flags & PF_X))
			search(table, file, cursor_slice(&rest, load->p_filesz), load->p_vaddr);
	}
}

bool go_table_find(struct go_table *table, const struct elf_file *file)
{
	uint64_t address = 0;
	struct cursor bytes = section_bytes(file, ".gopclntab", &address);

	if (!bytes.left)
		bytes = section_bytes(file, ".data.rel.ro.gopclntab", &address);
	if (bytes.left)
		return read_header(table, file, bytes, address);
	if (!elf_nextscn(file->elf, NULL))
		search_segments(table, file);
	if (!elf_file_section(file, ".go.buildinfo") && !elf_file_section(file, ".note.go.buildid"))
		return true;
	/* A C linker merges it with other data, in a library or a position-independent program. */
	bytes = section_bytes(file, ".data.rel.ro", &address);
	return search(table, file, bytes, address);
}

static uint64_t entry_of(const struct go_table *table, size_t index)
{
	return table->text +
	       number_at(table->functions, 2 * index * table->field_size, table->field_size);
}

static uint32_t field_of(const struct go_table *table, size_t index, unsigned field)
{
	size_t size = table->field_size;
	struct cursor record = from_offset(
		table->functions, number_at(table->functions, (2 * index + 1) * size, size));

	cursor_bytes(&record, size + field);

	uint32_t value = cursor_u32(&record);

	return record.overrun ? UINT32_MAX : value;
}

bool go_table_function(const struct go_table *table, size_t index, struct go_function *function)
{
	struct cursor name = from_offset(table->names, field_of(table, index, FIELD_NAME));

	*function = (struct go_function){ entry_of(table, index), entry_of(table, index + 1),
					  cursor_string(&name) };
	return !name.overrun && function->start <= function->end;
}

static uint32_t next_varint(struct cursor *in)
{
	uint32_t value = 0;

	for (unsigned shift = 0; shift < 32; shift += 7) {
		uint32_t byte = cursor_u8(in);

		value |= (byte & 0x7f) << shift;
		if (byte < 0x80)
			break;
	}
	return value;
}

/* Each run is a change of the value, which starts at -1, and how much code has the new one. */
static bool value_at(const struct go_table *table, uint32_t runs, uint64_t offset, uint32_t *value)
{
	struct cursor in = from_offset(table->runs, runs);

	*value = UINT32_MAX;
	for (uint64_t end = 0; runs;) {
		uint32_t change = next_varint(&in);

		if (!change && end)
			break;
		*value += change & 1 ? ~(change >> 1) : change >> 1;
		end += (uint64_t)next_varint(&in) * table->quantum;
		if (in.overrun)
			break;
		if (offset < end)
			return *value <= INT32_MAX;
	}
	return false;
}

unsigned go_table_line(const struct go_table *table, uint64_t address, const char **file)
{
	size_t index = 0;
	uint32_t line, number;

	if (!table->count || address < entry_of(table, 0))
		return 0;
	for (size_t left = table->count; left > 1; left -= left / 2)
		if (entry_of(table, index + left / 2) <= address)
			index += left / 2;

	uint64_t offset = address - entry_of(table, index);

	if (!value_at(table, field_of(table, index, FIELD_LINE_RUNS), offset, &line) ||
	    !value_at(table, field_of(table, index, FIELD_FILE_RUNS), offset, &number))
		return 0;

	struct cursor slot = from_offset(
		table->units, ((uint64_t)field_of(table, index, FIELD_UNIT) + number) * 4);
	struct cursor name = from_offset(table->files, cursor_u32(&slot));

	*file = cursor_string(&name);
	return slot.overrun || name.overrun ? 0 : line;
}
