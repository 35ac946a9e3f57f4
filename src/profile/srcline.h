/* The source line of a point, as perf shows it. */
#pragma once

#include "base/text.h"
#include "profile/track/tracker.h"

/* Appends "file.c:12"; without line tables "function+34", and without symbols "object[1a2b]". */
MUST_CHECK struct tally_error *srcline_describe(const struct code_point *point, struct text *out);

/* Appends what stands for a line that is not known. */
MUST_CHECK struct tally_error *srcline_stand_in(const struct code_point *point, struct text *out);

/* Appends `path` without "." and "folder/..": a header is one file from wherever it is included. */
void source_path_simplify(const char *path, struct text *out);
