/* An ELF file's symbol table, or what stripping has left in its place. */
#include <limits.h>

#include "symbol/file/unpack.h"
#include "symbol/image.h"

enum {
	IFUNC_STUB_SIZE = 16
};

struct symbol_source {
	const struct elf_file *file; /* the image's own, or its debug file */
	size_t names;                /* the index of the string table */
	bool has_thumb_bit;
	size_t ifunc_stubs; /* the index of .iplt, or SHN_UNDEF */
};

enum binding binding_of(const GElf_Sym *symbol)
{
	if (GELF_ST_BIND(symbol->st_info) == STB_WEAK)
		return BINDING_WEAK;
	return GELF_ST_BIND(symbol->st_info) == STB_LOCAL ? BINDING_LOCAL : BINDING_GLOBAL;
}

/* Assembly often leaves its functions untyped. Arm's "$x" and "$d" only mark code and data. */
static bool is_code_label(const GElf_Sym *symbol, const GElf_Shdr *section, const char *name)
{
	return GELF_ST_TYPE(symbol->st_info) == STT_NOTYPE && section->sh_flags & SHF_EXECINSTR &&
	       name[0] != '$';
}

static struct tally_error *add_symbol(struct image *image, const struct symbol_source *source,
				      const GElf_Sym *symbol)
{
	Elf *elf = source->file->elf;
	const char *name = elf_strptr(elf, source->names, symbol->st_name);
	unsigned type = GELF_ST_TYPE(symbol->st_info);
	GElf_Shdr section;

	/* Few names are ever needed, and a look at each would wait for memory. */
	if (!name || !symbol->st_name || symbol->st_shndx == SHN_UNDEF ||
	    symbol->st_shndx >= SHN_LORESERVE ||
	    !gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section))
		return NULL;

	bool is_function =
		type == STT_FUNC || type == STT_GNU_IFUNC || is_code_label(symbol, &section, name);
	uint64_t address = symbol->st_value & ~(uint64_t)(is_function && source->has_thumb_bit);
	uint64_t inside = address - section.sh_addr, start;

	if ((!is_function && type != STT_OBJECT) || inside >= section.sh_size ||
	    !elf_file_offset_of(&image->file, address, &start))
		return NULL;

	/* lld moves an ifunc's symbol, without a size, to its stub. The next stubs are others'. */
	uint64_t room = MIN(section.sh_size - inside,
			    symbol->st_shndx == source->ifunc_stubs ? IFUNC_STUB_SIZE : UINT64_MAX);
	struct table_entry entry = {
		.symbol = { .start = start,
			    .end = start + (symbol->st_size ?: room),
			    .raw_name = name,
			    .is_resolver = type == STT_GNU_IFUNC },
		.binding = (uint8_t)binding_of(symbol),
		.is_function = is_function,
		.is_unsized = !symbol->st_size,
	};

	return symbol_table_add(&image->symbols, entry);
}

static struct tally_error *add_section(struct image *image, const struct elf_file *file,
				       const char *name)
{
	Elf_Scn *section = elf_file_section(file, name);
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!data || !gelf_getshdr(section, &header))
		return NULL;

	struct symbol_source source = { file, header.sh_link, elf_file_machine(file) == EM_ARM,
					elf_ndxscn(elf_file_section(file, ".iplt")) };

	for (int i = 0; i < INT_MAX && gelf_getsym(data, i, &symbol); i++)
		TRY(add_symbol(image, &source, &symbol));
	return NULL;
}

/* Fedora and its kin keep the symbols that .dynsym lacks in a small, compressed file. */
static const struct elf_file *inner_file(struct image *image)
{
	Elf_Scn *section = elf_file_section(&image->file, ".gnu_debugdata");

	if (section && !unpack_inner_file(section, &image->inner_file))
		image_warn(image,
			   "no names come from the .gnu_debugdata of '%s': it is damaged; install "
			   "the program again, or its debug file",
			   image->path);
	return &image->inner_file;
}

const struct go_table *image_go_table(struct image *image)
{
	if (image_first_need(image, PART_GO_TABLE) && !go_table_find(&image->go, image_file(image)))
		image_warn(image,
			   "Go's table of functions in '%s' is damaged, or from before Go 1.16; "
			   "build it without -ldflags='-s -w'",
			   image->path);
	return &image->go;
}

static struct tally_error *add_go_functions(struct image *image)
{
	const struct go_table *table = image_go_table(image);
	struct go_function function;
	uint64_t start;

	for (size_t i = 0; i < table->count; i++) {
		if (!go_table_function(table, i, &function) ||
		    !elf_file_offset_of(&image->file, function.start, &start)) {
			image_warn(image,
				   "Go's table of functions in '%s' is damaged; build it again",
				   image->path);
			break;
		}

		struct symbol symbol = { start, start + (function.end - function.start),
					 function.name };

		if (function.name[0])
			TRY(symbol_table_add(&image->symbols,
					     (struct table_entry){ symbol, .is_function = true }));
	}
	return NULL;
}

static uint64_t symtab_size(const struct elf_file *file)
{
	GElf_Shdr header;

	return gelf_getshdr(elf_file_section(file, ".symtab"), &header) ? header.sh_size : 0;
}

struct tally_error *elf_symbols_read(struct image *image)
{
	const struct elf_file *file = image_file(image);
	const struct elf_file *full = file;

	/* `strip -x` and `strip -K` leave a part of the table. */
	if (!elf_file_section(file, ".debug_info") &&
	    symtab_size(image_debug_file(image)) > symtab_size(file))
		full = image_debug_file(image);
	if (!elf_file_section(full, ".symtab"))
		full = inner_file(image);
	TRY(add_section(image, full, ".symtab"));
	if (!elf_file_section(full, ".symtab"))
		TRY(add_go_functions(image));
	/* Even a full table can lack exported names, after `strip --keep-symbol` or the like. */
	TRY(elf_file_section(file, ".dynsym") ? add_section(image, file, ".dynsym")
					      : dynamic_symbols_read(image));
	return symbol_table_index(&image->symbols, TABLE_BEST_NAME);
}
