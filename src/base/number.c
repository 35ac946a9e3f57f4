#include "base/number.h"

#include <locale.h>
#include <math.h>

static unsigned digit_value(char c)
{
	if (c >= '0' && c <= '9')
		return (unsigned)(c - '0');
	c |= 0x20;
	return c >= 'a' && c <= 'f' ? (unsigned)(c - 'a' + 10) : UINT8_MAX;
}

bool parse_digits(const char *text, size_t length, unsigned base, uint64_t *value)
{
	uint64_t total = 0;

	for (size_t i = 0; i < length; i++) {
		unsigned digit = digit_value(text[i]);

		if (digit >= base || __builtin_mul_overflow(total, base, &total) ||
		    __builtin_add_overflow(total, digit, &total))
			return false;
	}
	*value = total;
	return length > 0;
}

bool parse_unsigned(const char *text, size_t length, uint64_t *value)
{
	if (length > 2 && text[0] == '0' && (text[1] == 'x' || text[1] == 'X'))
		return parse_digits(text + 2, length - 2, 16, value);
	return parse_digits(text, length, 10, value);
}

static bool is_blank(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

bool parse_typed_unsigned(const char *text, size_t length, uint64_t *value)
{
	size_t start = 0;

	while (length && is_blank(text[length - 1]))
		length--;
	while (start < length && is_blank(text[start]))
		start++;
	start += start < length && text[start] == '+';
	return parse_unsigned(text + start, length - start, value);
}

bool parse_real(const char *text, double *value, const char **end)
{
	/* The program that links the library may have chosen a decimal comma. */
	locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
	char *stop;

	if (!plain)
		return false;
	*value = strtod_l(text, &stop, plain);
	freelocale(plain);
	if (end)
		*end = stop;
	return stop != text && (end || !*stop) && isfinite(*value);
}
