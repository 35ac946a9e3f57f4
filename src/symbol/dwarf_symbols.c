/* Functions that only DWARF knows, as the static ones are after `ld -x`. */
#include "symbol/die_names.h"
#include "symbol/image.h"

enum {
	PADDING_LIMIT = 64
};

/* Stubs and data have no function, and DWARF is too costly to open for them. */
static bool is_in_text(const struct elf_file *file, uint64_t position)
{
	GElf_Shdr text;

	return gelf_getshdr(elf_file_section(file, ".text"), &text) &&
	       position - text.sh_offset < text.sh_size;
}

/* Nor has what aligns the next function, which a broken chain of frame pointers can lead to. */
static bool is_padding(struct image *image, uint64_t position)
{
	const struct symbol_table *table = &image->symbols;
	const struct table_span *gap = symbol_table_span_at(table, position);

	if (!gap || gap == &table->spans.items[table->spans.count - 1])
		return false;

	uint64_t alignment = MIN(gap[1].start & -gap[1].start, PADDING_LIMIT);

	return gap[1].start - gap->start < alignment && image_eh_frame_omits(image, position);
}

/* A function may lie in several pieces. Each is a symbol, as a cold part is. */
static struct symbol piece_at(Dwarf_Die *function, uint64_t address, uint64_t position)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(function, at, &base, &start, &end)) > 0;)
		if (start <= address && address < end)
			return (struct symbol){ position - (address - start),
						position + (end - address),
						die_raw_name(function) };
	return (struct symbol){ 0 };
}

struct tally_error *dwarf_symbol_at(struct image *image, uint64_t position, struct symbol **symbol)
{
	Dwarf_Die *unit, *function;
	uint64_t address;
	size_t number;

	if ((image->parts_read & 1U << PART_DWARF && !image->dwarf) ||
	    !is_in_text(&image->file, position) || is_padding(image, position))
		return NULL;
	TRY(image_function_at(image, position, &address, &unit, &function));

	struct symbol piece =
		function ? piece_at(function, address, position) : (struct symbol){ 0 };

	if (!piece.raw_name)
		return NULL;
	TRY(intern_add(&image->described_starts, &piece.start, sizeof(piece.start), &number));
	TRY(array_resize(&image->described, image->described_starts.keys.count));

	struct symbol **kept = &image->described.items[number];

	if (!*kept) {
		*kept = arena_alloc(&image->symbolizer->arena, sizeof(**kept));
		if (!*kept)
			return error_no_memory();
		**kept = piece;
	}
	*symbol = *kept;
	return NULL;
}
