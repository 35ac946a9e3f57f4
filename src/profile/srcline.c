#include "profile/srcline.h"

#include <inttypes.h>

struct tally_error *srcline_stand_in(const struct code_point *point, struct text *out)
{
	uint64_t address = point->position;

	if (point->dso && point->dso->image)
		TRY(image_link_address(point->dso->image, point->position, &address));
	if (point->symbol)
		text_printf(out, "%s+%" PRIu64, point->symbol->name,
			    point->position - point->symbol->start);
	else if (point->dso)
		text_printf(out, "%s[%" PRIx64 "]", point->dso->name, address);
	else
		text_append_string(out, "??:0");
	return text_check(out);
}

struct tally_error *srcline_describe(const struct code_point *point, struct text *out)
{
	struct source_line line = { 0 };

	if (point->dso && point->dso->image)
		TRY(image_line_at(point->dso->image, point->position, &line));
	if (!line.file)
		return srcline_stand_in(point, out);
	text_printf(out, "%s:%u", basename(line.file), line.line);
	return text_check(out);
}

void source_path_simplify(const char *path, struct text *out)
{
	size_t start = out->length, folders = 0; /* that a ".." can take back */
	bool is_absolute = path[0] == '/';

	for (size_t length; *(path += strspn(path, "/")); path += length) {
		length = strcspn(path, "/");

		bool goes_up = length == 2 && !strncmp(path, "..", length);

		if (goes_up && folders && !out->failed) {
			const char *slash = memrchr(out->bytes + start, '/', out->length - start);

			text_truncate(out, slash ? (size_t)(slash - out->bytes) : start);
			folders--;
		} else if (length > 1 || path[0] != '.') {
			if (is_absolute || out->length > start)
				text_append_char(out, '/');
			text_append(out, path, length);
			folders += !goes_up;
		}
	}
}
