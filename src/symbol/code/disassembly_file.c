/* The bytes of an image's code, and what its pointers to functions will hold. */
#include <limits.h>

#include "symbol/code/disassembly.h"
#include "symbol/image.h"

void code_file_open(struct code_file *code, struct image *image)
{
	const struct elf_file *file = image_file(image);

	*code = (struct code_file){ .image = image };
	if (image->kind == IMAGE_JITDUMP) {
		code->bytes = jitdump_bytes(image, &code->size);
		code->machine = image->dump.machine;
	}
	if (!file->elf)
		return;
	code->bytes = (const uint8_t *)elf_rawfile(file->elf, &code->size);
	code->machine = elf_file_machine(file);
	code->modified_ns = file->modified_ns;
}

void code_file_close(struct code_file *code)
{
	array_free(&code->slots);
}

struct tally_error *code_file_address_of(const struct code_file *code, uint64_t position,
					 uint64_t *address)
{
	const struct jit_code *made = code->image->kind == IMAGE_JITDUMP
					      ? jitdump_code_at(&code->image->dump, position)
					      : NULL;

	if (!made)
		return image_link_address(code->image, position, address);
	*address = made->address + (position - made->symbol.start);
	return NULL;
}

bool code_file_position_of(const struct code_file *code, uint64_t address, uint64_t *position)
{
	return elf_file_offset_of(image_file(code->image), address, position);
}

static int compare_slots(const void *a, const void *b)
{
	return COMPARE(((const struct code_slot *)a)->address,
		       ((const struct code_slot *)b)->address);
}

static struct tally_error *read_slots(struct code_file *code, const char *section_name)
{
	const struct elf_file *file = image_file(code->image);
	Elf_Scn *section = elf_file_section(file, section_name);
	GElf_Shdr header, table_header;
	GElf_Rela relocation;

	if (!gelf_getshdr(section, &header))
		return NULL;

	Elf_Scn *table = elf_getscn(file->elf, header.sh_link);
	Elf_Data *relocations = elf_getdata(section, NULL), *symbols = elf_getdata(table, NULL);

	if (!gelf_getshdr(table, &table_header))
		return NULL;
	for (int i = 0; i < INT_MAX && gelf_getrela(relocations, i, &relocation); i++) {
		struct code_slot slot = { relocation.r_offset, NULL,
					  (uint64_t)relocation.r_addend };
		int index = (int)GELF_R_SYM(relocation.r_info);
		GElf_Sym symbol;

		if (index > 0 && gelf_getsym(symbols, index, &symbol))
			slot.raw_name = elf_strptr(file->elf, table_header.sh_link, symbol.st_name);
		TRY(array_push(&code->slots, slot));
	}
	return NULL;
}

struct tally_error *code_file_slot_name(struct code_file *code, uint64_t address, const char **name)
{
	const struct symbol *symbol = NULL;
	uint64_t position;

	*name = NULL;
	if (!code->has_read_slots) {
		code->has_read_slots = true;
		TRY(read_slots(code, ".rela.dyn"));
		TRY(read_slots(code, ".rela.plt"));
		array_sort(&code->slots, compare_slots);
	}
	if (!code->slots.count)
		return NULL;

	const struct code_slot *slot = bsearch(&(struct code_slot){ address }, code->slots.items,
					       code->slots.count, sizeof(*slot), compare_slots);

	if (slot && slot->raw_name)
		return symbolizer_readable_name(code->image->symbolizer, slot->raw_name, name);
	if (slot && code_file_position_of(code, slot->value, &position))
		TRY(image_symbol_at(code->image, position, &symbol));
	if (symbol && symbol->start == position)
		*name = symbol->name;
	return NULL;
}
