#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"

/* Lengthens the text, and returns where the new bytes go or NULL. */
static char *extend(struct text *text, size_t more)
{
	if (more >= text->capacity - text->length &&
	    (more > SIZE_MAX / 4 || error_discard(array_grow(&text->bytes, &text->capacity,
							     text->length + more + 1, 1)))) {
		text->failed = true;
		return NULL;
	}
	text->length += more;
	text->bytes[text->length] = '\0';
	return text->bytes + text->length - more;
}

void text_append(struct text *text, const void *bytes, size_t length)
{
	char *end = extend(text, length);

	if (end && length)
		memcpy(end, bytes, length);
}

void text_append_string(struct text *text, const char *string)
{
	text_append(text, string, strlen(string));
}

void text_append_char(struct text *text, char c)
{
	text_append(text, &c, 1);
}

void text_append_repeated(struct text *text, char c, size_t count)
{
	char *end = extend(text, count);

	if (end)
		memset(end, c, count);
}

void text_append_decimal(struct text *text, uint64_t value)
{
	char digits[20];
	size_t first = sizeof(digits);

	do {
		digits[--first] = (char)('0' + value % 10);
		value /= 10;
	} while (value);
	text_append(text, digits + first, sizeof(digits) - first);
}

void text_printf(struct text *text, const char *format, ...)
{
	char small[256];
	va_list arguments;

	va_start(arguments, format);
	int length = vsnprintf(small, sizeof(small), format, arguments);
	va_end(arguments);
	if (length < 0) {
		text->failed = true;
		return;
	}
	if ((size_t)length < sizeof(small)) {
		text_append(text, small, (size_t)length);
		return;
	}

	char *end = extend(text, (size_t)length);

	va_start(arguments, format);
	if (end)
		vsnprintf(end, (size_t)length + 1, format, arguments);
	va_end(arguments);
}

void text_align_left(struct text *text, size_t start, size_t width)
{
	size_t used = text->length - start;

	if (used < width)
		text_append_repeated(text, ' ', width - used);
}

void text_align_right(struct text *text, size_t start, size_t width)
{
	size_t used = text->length - start;

	if (used >= width || !extend(text, width - used))
		return;
	memmove(text->bytes + start + width - used, text->bytes + start, used);
	memset(text->bytes + start, ' ', width - used);
}

const char *text_string(const struct text *text)
{
	return text->bytes ? text->bytes : "";
}

struct tally_error *text_check(const struct text *text)
{
	return text->failed ? error_no_memory() : NULL;
}

void text_truncate(struct text *text, size_t length)
{
	if (length >= text->length)
		return;
	text->length = length;
	text->bytes[length] = '\0';
}

void text_free(struct text *text)
{
	free(text->bytes);
	*text = (struct text){ 0 };
}
