#include "symbol/split_unit.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/cursor.h"
#include "base/text.h"
#include "symbol/file/unpack.h"

/* Lines are the skeleton's, and nothing here asks where variables are. */
enum part {
	INFO,
	ABBREVIATIONS,
	STRING_OFFSETS,
	RANGES,
	STRINGS,
	SECTION_NAMES,
	PART_COUNT,
};

static const struct {
	const char *section;
	uint32_t column; /* in a package's index: DW_SECT_*, which elfutils 0.186 lacks */
} parts[PART_COUNT] = {
	[INFO] = { ".debug_info.dwo", 1 },
	[ABBREVIATIONS] = { ".debug_abbrev.dwo", 3 },
	[STRING_OFFSETS] = { ".debug_str_offsets.dwo", 6 },
	[RANGES] = { ".debug_rnglists.dwo", 8 },
	[STRINGS] = { ".debug_str.dwo" },
	[SECTION_NAMES] = { ".shstrtab" },
};

/* GNU's older compression puts a z in the name. A second call finds it unpacked, and fails. */
static Elf_Scn *renamed_section(const struct elf_file *file, const char *name)
{
	char packed[32];

	snprintf(packed, sizeof(packed), ".z%s", name + 1);

	Elf_Scn *section = elf_file_section(file, packed);

	if (section)
		elf_compress_gnu(section, 0, 0);
	return section;
}

static struct cursor section_bytes(const struct elf_file *file, const char *name,
				   struct arena *arena)
{
	Elf_Scn *section = elf_file_section(file, name) ?: renamed_section(file, name);
	const Elf_Data *data =
		unpack_section(file, section, arena) ? elf_getdata(section, NULL) : NULL;

	return cursor_over(data ? data->d_buf : NULL, data && data->d_buf ? data->d_size : 0,
			   elf_file_is_big_endian(file));
}

static uint64_t element(struct cursor table, uint64_t index, size_t size)
{
	cursor_bytes(&table, index * size);
	return cursor_unsigned(&table, size);
}

/* Rows count from 1, and 0 marks a free slot of the hash table. */
static uint64_t find_row(struct cursor ids, struct cursor rows, uint64_t id)
{
	uint64_t slots = ids.left / 8, mask = slots - 1, step = (id >> 32 & mask) | 1;

	for (uint64_t slot = id & mask; slots--; slot = (slot + step) & mask)
		if (!element(rows, slot, 4) || element(ids, slot, 8) == id)
			return element(rows, slot, 4);
	return 0;
}

/* Narrows a package's sections to what the unit adds to them. */
static bool narrow(struct cursor index, uint64_t id, struct cursor bytes[PART_COUNT])
{
	bool is_gnu = cursor_u32(&index) == 2; /* before DWARF 5, without ranges */
	uint64_t width = cursor_u32(&index), units = cursor_u32(&index), slots = cursor_u32(&index);
	struct cursor ids = cursor_slice(&index, slots * 8), rows = cursor_slice(&index, slots * 4);
	struct cursor columns = cursor_slice(&index, width * 4);
	uint64_t row = find_row(ids, rows, id);

	if (index.overrun || width > UINT8_MAX || !row || row > units)
		return false;

	struct cursor offsets = cursor_slice(&index, units * width * 4);

	for (enum part part = INFO; part < STRINGS; part++) {
		struct cursor whole = bytes[part];

		bytes[part].left = 0;
		for (uint64_t column = 0; column < width && !(is_gnu && part == RANGES); column++) {
			if (element(columns, column, 4) != parts[part].column)
				continue;
			cursor_bytes(&whole, element(offsets, (row - 1) * width + column, 4));
			bytes[part] =
				cursor_slice(&whole, element(index, (row - 1) * width + column, 4));
			break;
		}
	}
	return !index.overrun;
}

/* A package's strings are those of all its units. Only this one's are copied. */
static bool copy_strings(const struct cursor bytes[PART_COUNT], struct text copies[PART_COUNT])
{
	struct cursor offsets = bytes[STRING_OFFSETS], unit = bytes[INFO];
	size_t width = cursor_u32(&unit) == UINT32_MAX ? 8 : 4; /* that marks 64-bit DWARF */

	cursor_bytes(&unit, width == 8 ? 8 : 0);

	size_t header_size = cursor_u16(&unit) >= 5 ? 2 * width : 0;
	const void *header = cursor_bytes(&offsets, header_size);

	if (!header)
		return false;
	text_append(&copies[STRING_OFFSETS], header, header_size);
	while (offsets.left) {
		struct cursor strings = bytes[STRINGS];
		uint64_t offset = copies[STRINGS].length;

		cursor_bytes(&strings, cursor_unsigned(&offsets, width));

		const char *string = cursor_string(&strings);

		/* Strings may share their ends, but not to this extent. */
		if (strings.overrun || offset / 8 > bytes[STRINGS].left)
			return false;
		offset = offsets.big_endian ? htobe64(offset << (64 - 8 * width)) : htole64(offset);
		text_append(&copies[STRING_OFFSETS], &offset, width);
		text_append(&copies[STRINGS], string, strlen(string) + 1);
	}
	return true;
}

static bool add_section(Elf *elf, enum part part, struct text copies[PART_COUNT])
{
	struct text *names = &copies[SECTION_NAMES];
	GElf_Shdr header = { (GElf_Word)names->length,
			     part == SECTION_NAMES ? SHT_STRTAB : SHT_PROGBITS };
	Elf_Scn *section = elf_newscn(elf);
	Elf_Data *data = elf_newdata(section);

	text_append(names, parts[part].section, strlen(parts[part].section) + 1);
	if (!data || copies[part].failed)
		return false;
	data->d_buf = copies[part].bytes;
	data->d_size = copies[part].length;
	data->d_align = 1;
	return gelf_update_shdr(section, &header);
}

static bool write_file(int fd, const struct elf_file *model, struct text copies[PART_COUNT])
{
	CLEANUP(elf_file_close) struct elf_file file = { elf_begin(fd, ELF_C_WRITE, NULL) };
	GElf_Ehdr header;

	if (!gelf_getehdr(model->elf, &header) || !gelf_newehdr(file.elf, header.e_ident[EI_CLASS]))
		return false;
	text_append_char(&copies[SECTION_NAMES], '\0');
	for (enum part part = INFO; part < PART_COUNT; part++)
		if (!add_section(file.elf, part, copies))
			return false;
	header.e_phnum = 0;
	header.e_shstrndx = 1 + SECTION_NAMES;
	return gelf_update_ehdr(file.elf, &header) && elf_update(file.elf, ELF_C_WRITE) > 0;
}

static bool holds_unit(int fd, uint64_t id)
{
	Dwarf *dwarf = dwarf_begin(fd, DWARF_C_READ);
	uint64_t found = ~id;

	for (Dwarf_CU *unit = NULL;
	     found != id && !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, NULL, NULL);)
		dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &found, NULL, NULL);
	dwarf_end(dwarf);
	return found == id;
}

int split_unit_extract(const struct elf_file *file, uint64_t id, struct arena *arena)
{
	struct cursor index = section_bytes(file, ".debug_cu_index", arena);
	struct cursor bytes[PART_COUNT] = { 0 };
	struct text copies[PART_COUNT] = { 0 };

	for (enum part part = INFO; part <= STRINGS; part++)
		bytes[part] = section_bytes(file, parts[part].section, arena);
	if ((index.left && !narrow(index, id, bytes)) || !bytes[INFO].left)
		return -1;
	for (enum part part = INFO; part < STRINGS; part++)
		if (part != STRING_OFFSETS && bytes[part].left)
			text_append(&copies[part], bytes[part].at, bytes[part].left);

	int fd = memfd_create("unit.dwo", MFD_CLOEXEC);

	if (!copy_strings(bytes, copies) || !write_file(fd, file, copies) || !holds_unit(fd, id))
		close_fd(&fd);
	for (enum part part = INFO; part < PART_COUNT; part++)
		text_free(&copies[part]);
	return fd;
}
