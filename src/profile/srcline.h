/* The source line of a place, as perf shows it. */
#pragma once

#include "base/text.h"
#include "profile/tracker.h"

/* Appends "file.c:12"; without line tables "function+34", and without symbols "object[1a2b]". */
MUST_CHECK struct tally_error *srcline_describe(const struct place *place, struct text *out);
