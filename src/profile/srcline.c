#include "profile/srcline.h"

#include <inttypes.h>

struct tally_error *srcline_describe(const struct place *place, struct text *out)
{
	struct image *image = place->dso ? place->dso->image : NULL;
	struct source_line line = { 0 };
	uint64_t address = place->position;

	if (image) {
		TRY(image_line_at(image, place->position, &line));
		TRY(image_link_address(image, place->position, &address));
	}
	if (line.file)
		text_printf(out, "%s:%u", basename(line.file), line.line);
	else if (place->symbol)
		text_printf(out, "%s+%" PRIu64, place->symbol->name,
			    place->position - place->symbol->start);
	else if (place->dso)
		text_printf(out, "%s[%" PRIx64 "]", place->dso->name, address);
	else
		text_append_string(out, "??:0");
	return text_check(out);
}
