/* Bytes that were written out in hex. */
#pragma once

#include "base/text.h"

/*
 * Appends the bytes of clean text: pairs of digits, with or without 0x and separators, or a dump by
 * xxd, hexdump -C or od -tx1. A # starts a comment. `name` is for messages.
 */
MUST_CHECK struct tally_error *hex_text_decode(const char *name, const char *text, size_t limit,
					       struct text *bytes);
