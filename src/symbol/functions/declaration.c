#include "symbol/functions/declaration.h"

#include "symbol/image.h"

struct tally_error *image_declaring_file(struct image *image, uint64_t position, const char **file)
{
	Dwarf_Die *unit, *function;
	uint64_t address;

	TRY(image_function_at(image, position, &address, &unit, &function));
	/* libdw takes DWARF 5's file 0, which is the unit's own, for none. */
	*file = function ? dwarf_decl_file(function) ?: dwarf_diename(unit) : NULL;
	return *file ? source_full_path(image->symbolizer, unit, file) : NULL;
}
