/* A recording's header, as lines of text. */
#pragma once

#include "base/text.h"
#include "perfdata/header.h"

/* Appends a line "PREFIXname : value" for each fact that the header has. */
void header_text(struct text *out, const struct perfdata_header *header, const char *prefix);

/* The same as a block of comments, for --header. */
void header_comment(struct text *out, const struct perfdata_header *header);

/* What bit `bit` of sample_type is called, or NULL. */
const char *sample_field_name(unsigned bit);
