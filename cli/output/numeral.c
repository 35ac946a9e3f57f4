#include "output/numeral.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/number.h"

static PRINTF_LIKE(1, 2) struct numeral numeral_of(const char *format, ...)
{
	struct numeral numeral;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(numeral.text, sizeof(numeral.text), format, arguments);
	va_end(arguments);
	return numeral;
}

struct numeral numeral_count(uint64_t count)
{
	if (count < 1000)
		return numeral_of("%" PRIu64, count);
	return numeral_of("%s,%03" PRIu64, numeral_count(count / 1000).text, count % 1000);
}

struct numeral numeral_difference(uint64_t before, uint64_t after)
{
	if (after < before)
		return numeral_of("-%s", numeral_count(before - after).text);
	return numeral_of("%s%s", after > before ? "+" : "", numeral_count(after - before).text);
}

struct numeral numeral_amount(double amount, enum gauge_unit unit)
{
	if (unit == UNIT_BYTES)
		return numeral_of("%.2f MiB", amount / (1 << 20));
	if (unit == UNIT_NANOSECONDS)
		return amount < 1e9 ? numeral_of("%.3f ms", amount / 1e6)
				    : numeral_of("%.3f s", amount / 1e9);
	if (amount < 1000 && amount != floor(amount))
		return numeral_of("%.1f", amount);
	return amount < 0x1p64 ? numeral_count((uint64_t)round(amount)) : numeral_of("%g", amount);
}

struct numeral numeral_change(double fraction)
{
	double size = fabs(100 * fraction);

	if (!size)
		return numeral_of("0%%");
	if (isinf(size))
		return numeral_of("+inf%%");
	return numeral_of("%+.*f%%", (int)fmin(fmax(1 - floor(log10(size)), 2), 20),
			  100 * fraction);
}

struct tally_error *parse_percentage(const char *option, const char *text, double *fraction)
{
	const char *rest;
	double percent;

	/* A bare 0.1 might mean a tenth, or a tenth of a percent. */
	if (!parse_real(text, &percent, &rest) || percent < 0 ||
	    (strcmp(rest + strspn(rest, " "), "%") && (*rest || percent)))
		return error_with_remedy(error_input("%s: '%s' is not a percentage", option, text),
					 "write one that is not negative, with its sign: 0.1%%");
	*fraction = percent / 100;
	return NULL;
}
