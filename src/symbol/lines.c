/* Source lines, mostly from DWARF. */
#include <dwarf.h>

#include "symbol/image.h"

/* libdw's own lookup needs .debug_aranges, which clang and Go do not write. */
static struct tally_error *index_units(struct image *image, Dwarf *dwarf)
{
	Dwarf_Die die;

	for (Dwarf_CU *unit = NULL; !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL);)
		TRY(die_ranges_add(&image->units, &die));
	die_ranges_sort(&image->units);
	return NULL;
}

struct tally_error *image_unit_at(struct image *image, uint64_t position, uint64_t *address,
				  Dwarf_Die **unit)
{
	Dwarf *dwarf = image_dwarf(image);

	*unit = NULL;
	if (dwarf && image_first_need(image, PART_UNITS))
		TRY(index_units(image, dwarf));
	if (dwarf && elf_file_address_of(&image->file, position, address))
		*unit = die_ranges_find(&image->units, *address);
	return NULL;
}

struct tally_error *source_full_path(struct symbolizer *symbolizer, Dwarf_Die *unit,
				     const char **file)
{
	Dwarf_Attribute attribute;
	const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	AUTO_TEXT struct text path = { 0 };
	size_t number;

	if ((*file)[0] == '/' || !folder || folder[0] != '/')
		return NULL;
	text_printf(&path, "%s/%s", folder, *file);
	TRY(text_check(&path));
	TRY(intern_add(&symbolizer->source_files, path.bytes, path.length, &number));
	*file = symbolizer->source_files.keys.items[number].bytes;
	return NULL;
}

static struct tally_error *line_without_dwarf(struct image *image, uint64_t position,
					      struct source_line *line)
{
	const struct symbol *symbol;
	const char *file = NULL;
	uint64_t address;

	if (image->kind == IMAGE_JITDUMP) {
		TRY(image_symbol_at(image, position, &symbol)); /* that reads the file */
		*line = jitdump_line_at(&image->dump, position);
	} else if (!image->dwarf && elf_file_address_of(&image->file, position, &address)) {
		line->line = go_table_line(image_go_table(image), address, &file);
		line->file = line->line ? file : NULL;
	}
	return NULL;
}

struct tally_error *image_may_have_lines(struct image *image, uint64_t start, uint64_t end,
					 bool *may)
{
	uint64_t address = 0;
	Dwarf_Die *unit;

	TRY(image_unit_at(image, start, &address, &unit));
	if (image->dwarf)
		*may = !address ||
		       die_ranges_find_any(&image->units, address, address + end - start);
	else
		*may = image->kind == IMAGE_JITDUMP || image_go_table(image)->count;
	return NULL;
}

struct tally_error *image_line_at(struct image *image, uint64_t position, struct source_line *line)
{
	uint64_t address;
	Dwarf_Die *unit;
	int number;

	*line = (struct source_line){ 0 };
	TRY(image_unit_at(image, position, &address, &unit));
	if (!unit)
		return line_without_dwarf(image, position, line);

	Dwarf_Line *row = dwarf_getsrc_die(unit, address);
	const char *file = dwarf_linesrc(row, NULL, NULL);

	/* Line 0 is how compilers say that code belongs to no line. */
	if (!file || dwarf_lineno(row, &number) || !number)
		return NULL;
	if (unit != image->last_source.unit || file != image->last_source.file) {
		const char *path = file;

		TRY(source_full_path(image->symbolizer, unit, &path));
		image->last_source.unit = unit;
		image->last_source.file = file;
		image->last_source.path = path;
	}
	*line = (struct source_line){ image->last_source.path, (unsigned)number };
	return NULL;
}
