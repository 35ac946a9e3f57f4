/* Numbers from text, the same in every locale. Each parser takes the whole text or fails. */
#pragma once

#include "base/macros.h"

/* Digits in base 10 or 16, with no sign, prefix or space. False on overflow too. */
bool parse_digits(const char *text, size_t length, unsigned base, uint64_t *value);

/* Decimal, or hex after 0x. A leading 0 does not mean octal. */
bool parse_unsigned(const char *text, size_t length, uint64_t *value);

/* The same as people type it, and as perf takes it: blanks around it and a + are passed over. */
bool parse_typed_unsigned(const char *text, size_t length, uint64_t *value);

/* A finite number with a decimal point. With `end`, text may follow, and *end points to it. */
bool parse_real(const char *text, double *value, const char **end);
