/* libdw divides the table into entries, but has no call that says which code one describes. */
#include "symbol/functions/frame_extents.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/cursor.h"

enum {
	FORMAT_BITS = 0x0f /* of a pointer's encoding; the rest say what it is relative to */
};

struct frame_table {
	const unsigned char *identity; /* the file's e_ident */
	Elf_Data *data;
	uint64_t address;
};

static struct cursor cursor_in(const struct frame_table *table, const void *bytes, size_t size)
{
	return cursor_over(bytes, size, table->identity[EI_DATA] == ELFDATA2MSB);
}

/* No linker writes an address as LEB128, so that counts as damage. */
static uint64_t read_number(const struct frame_table *table, struct cursor *cursor,
			    unsigned encoding)
{
	switch (encoding & FORMAT_BITS) {
	case DW_EH_PE_absptr:
		return cursor_unsigned(cursor, table->identity[EI_CLASS] == ELFCLASS32 ? 4 : 8);
	case DW_EH_PE_udata2:
		return cursor_u16(cursor);
	case DW_EH_PE_sdata2:
		return (uint64_t)(int16_t)cursor_u16(cursor);
	case DW_EH_PE_udata4:
		return cursor_u32(cursor);
	case DW_EH_PE_sdata4:
		return (uint64_t)(int32_t)cursor_u32(cursor);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_u64(cursor);
	default:
		cursor->overrun = true;
		return 0;
	}
}

/* `here` is the link address of the pointer itself. */
static uint64_t read_pointer(const struct frame_table *table, struct cursor *cursor,
			     unsigned encoding, uint64_t here)
{
	unsigned base = encoding & ~(unsigned)FORMAT_BITS;

	cursor->overrun |= base != DW_EH_PE_absptr && base != DW_EH_PE_pcrel;
	return read_number(table, cursor, encoding) + (base == DW_EH_PE_pcrel ? here : 0);
}

/* How the entries that share the common one at `offset` write addresses, or DW_EH_PE_omit. */
static unsigned address_encoding(const struct frame_table *table, Dwarf_Off offset)
{
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	if (dwarf_next_cfi(table->identity, table->data, true, offset, &next, &entry) ||
	    !dwarf_cfi_cie_p(&entry))
		return DW_EH_PE_omit;
	if (entry.cie.augmentation[0] != 'z')
		return DW_EH_PE_absptr;

	struct cursor data =
		cursor_in(table, entry.cie.augmentation_data, entry.cie.augmentation_data_size);

	for (const char *letter = entry.cie.augmentation + 1; *letter; letter++) {
		if (!strchr("LPR", *letter))
			continue;

		unsigned encoding = cursor_u8(&data);

		if (*letter == 'R')
			return data.overrun ? DW_EH_PE_omit : encoding;
		if (*letter == 'P')
			read_number(table, &data, encoding);
	}
	return DW_EH_PE_absptr;
}

/* A file without section headers has only the index, which says where the table starts. */
static bool find_by_index(const struct elf_file *file, struct frame_table *table)
{
	GElf_Phdr segment;
	uint64_t offset;
	size_t file_size;
	int number = 0;

	do {
		if (!gelf_getphdr(file->elf, number++, &segment))
			return false;
	} while (segment.p_type != PT_GNU_EH_FRAME);

	const char *bytes = elf_rawfile(file->elf, &file_size);
	struct cursor index = cursor_in(table, bytes, bytes ? file_size : 0);

	cursor_bytes(&index, segment.p_offset);

	unsigned version = cursor_u8(&index), encoding = cursor_u8(&index);

	cursor_u16(&index);
	table->address = read_pointer(table, &index, encoding, segment.p_vaddr + 4);
	if (index.overrun || version != 1 || !elf_file_offset_of(file, table->address, &offset) ||
	    offset >= file_size)
		return false;
	table->data =
		elf_getdata_rawchunk(file->elf, (int64_t)offset, file_size - offset, ELF_T_BYTE);
	return table->data;
}

static bool find_table(const struct elf_file *file, struct frame_table *table)
{
	Elf_Scn *section = elf_file_section(file, ".eh_frame");
	GElf_Shdr header;

	table->identity = (const unsigned char *)elf_getident(file->elf, NULL);
	if (!table->identity)
		return false;
	if (!gelf_getshdr(section, &header))
		return find_by_index(file, table);
	table->address = header.sh_addr;
	table->data = elf_rawdata(section, NULL);
	return table->data && table->data->d_buf;
}

static struct tally_error *add_extent(const struct elf_file *file, const struct frame_table *table,
				      const Dwarf_FDE *entry, unsigned encoding,
				      function_ranges *extents)
{
	if (entry->end < entry->start)
		return NULL;

	struct cursor cursor = cursor_in(table, entry->start, (size_t)(entry->end - entry->start));
	uint64_t here = table->address + (uint64_t)(entry->start - (uint8_t *)table->data->d_buf);
	uint64_t address = read_pointer(table, &cursor, encoding, here);
	uint64_t size = read_number(table, &cursor, encoding), start, last;

	/* Linkers leave entries for the functions that they drop, at address 0. */
	if (cursor.overrun || !address || !size || !elf_file_offset_of(file, address, &start) ||
	    !elf_file_offset_of(file, address + size - 1, &last) || last < start ||
	    last - start != size - 1)
		return NULL;
	return array_push(extents, (struct function_range){ start, start + size });
}

struct tally_error *frame_extents_read(const struct elf_file *file, function_ranges *extents)
{
	struct frame_table table = { 0 };
	Dwarf_Off common = DW_CIE_ID_64;
	unsigned encoding = DW_EH_PE_omit;

	if (!find_table(file, &table))
		return NULL;
	for (Dwarf_Off offset = 0, next = 0;; offset = next) {
		Dwarf_CFI_Entry entry;
		int outcome =
			dwarf_next_cfi(table.identity, table.data, true, offset, &next, &entry);

		if (outcome > 0 || next <= offset || next > table.data->d_size)
			return NULL;
		if (outcome || dwarf_cfi_cie_p(&entry))
			continue;
		if (entry.fde.CIE_pointer != common) {
			common = entry.fde.CIE_pointer;
			encoding =
				common < offset ? address_encoding(&table, common) : DW_EH_PE_omit;
		}
		TRY(add_extent(file, &table, &entry.fde, encoding, extents));
	}
}
