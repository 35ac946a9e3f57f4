/*
 * A growable string of any bytes. All zeroes is empty. Appending cannot fail: a lack of memory
 * is remembered, and text_check() reports it once at the end.
 */
#pragma once

#include "base/error.h"

struct text {
	char *bytes;
	size_t length;
	size_t capacity;
	bool failed;
};

void text_append(struct text *text, const void *bytes, size_t length);
void text_append_string(struct text *text, const char *string);
void text_append_char(struct text *text, char c);
void text_append_repeated(struct text *text, char c, size_t count);
void text_append_decimal(struct text *text, uint64_t value);
void text_printf(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);

/* Pad what was appended since the length was `start` to `width` bytes. */
void text_align_left(struct text *text, size_t start, size_t width);
void text_align_right(struct text *text, size_t start, size_t width);

/* NUL-terminated and never NULL; valid until the next change. */
const char *text_string(const struct text *text);
MUST_CHECK struct tally_error *text_check(const struct text *text);
void text_truncate(struct text *text, size_t length);
void text_free(struct text *text);

#define AUTO_TEXT CLEANUP(text_free)
