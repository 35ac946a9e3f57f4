#include "symbol/functions/inline_map.h"

#include <dwarf.h>

#include "symbol/die_names.h"
#include "symbol/image.h"

enum {
	NESTING_LIMIT = 256
};

struct mapper {
	struct symbolizer *symbolizer;
	Dwarf_Die *unit;
	Dwarf_Files *files; /* or NULL */
	struct inline_map *map;
};

/* A scope whose children are being walked. */
struct level {
	Dwarf_Die child;
	uint32_t caller;
};

static struct tally_error *find_site(const struct mapper *mapper, Dwarf_Die *die,
				     struct source_line *site)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;

	if (dwarf_formudata(dwarf_attr(die, DW_AT_call_file, &attribute), &file) ||
	    dwarf_formudata(dwarf_attr(die, DW_AT_call_line, &attribute), &line))
		return NULL;
	*site = (struct source_line){ dwarf_filesrc(mapper->files, file, NULL, NULL),
				      (unsigned)line };
	return site->file ? source_full_path(mapper->symbolizer, mapper->unit, &site->file) : NULL;
}

static struct tally_error *add_call(const struct mapper *mapper, Dwarf_Die *die, uint32_t caller)
{
	struct inlined_call call = { .caller = caller };
	uint32_t number = (uint32_t)mapper->map->calls.count;
	Dwarf_Addr base, start, end;
	const char *raw_name = die_raw_name(die);

	TRY(symbolizer_readable_name(mapper->symbolizer, raw_name ?: "[unknown]", &call.name));
	TRY(find_site(mapper, die, &call.site));
	TRY(array_push(&mapper->map->calls, call));
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		TRY(array_push(&mapper->map->spans, (struct inlined_span){ start, end, number }));
	return NULL;
}

static struct tally_error *walk(const struct mapper *mapper, Dwarf_Die *function)
{
	struct level levels[NESTING_LIMIT];
	size_t depth = !dwarf_child(function, &levels[0].child);

	levels[0].caller = 0;
	while (depth) {
		struct level here = levels[depth - 1];
		int tag = dwarf_tag(&here.child);

		if (dwarf_siblingof(&here.child, &levels[depth - 1].child))
			depth--;
		if (tag == DW_TAG_inlined_subroutine) {
			TRY(add_call(mapper, &here.child, here.caller));
			here.caller = (uint32_t)mapper->map->calls.count;
		} else if (tag != DW_TAG_lexical_block) {
			continue;
		}
		if (depth < NESTING_LIMIT && !dwarf_child(&here.child, &levels[depth].child))
			levels[depth++].caller = here.caller;
	}
	return NULL;
}

struct tally_error *image_inline_map(struct image *image, uint64_t position, struct inline_map *map)
{
	struct mapper mapper = { image->symbolizer, .map = map };
	Dwarf_Die *function;
	uint64_t address;

	TRY(image_function_at(image, position, &address, &mapper.unit, &function));
	if (!function)
		return NULL;
	/* A split unit's files are listed with its skeleton. */
	if (dwarf_getsrcfiles(mapper.unit, &mapper.files, NULL))
		mapper.files = NULL;
	return walk(&mapper, function);
}

void inline_map_free(struct inline_map *map)
{
	array_free(&map->calls);
	array_free(&map->spans);
}
