#include "trial/figures.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/number.h"

static PRINTF_LIKE(1, 2) struct figure figure_of(const char *format, ...)
{
	struct figure figure;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(figure.text, sizeof(figure.text), format, arguments);
	va_end(arguments);
	return figure;
}

struct figure figure_count(uint64_t count)
{
	if (count < 1000)
		return figure_of("%" PRIu64, count);
	return figure_of("%s,%03" PRIu64, figure_count(count / 1000).text, count % 1000);
}

struct figure figure_difference(uint64_t before, uint64_t after)
{
	if (after < before)
		return figure_of("-%s", figure_count(before - after).text);
	return figure_of("%s%s", after > before ? "+" : "", figure_count(after - before).text);
}

struct figure figure_amount(double amount, enum unit unit)
{
	if (unit == UNIT_BYTES)
		return figure_of("%.2f MiB", amount / (1 << 20));
	if (unit == UNIT_NANOSECONDS)
		return amount < 1e9 ? figure_of("%.3f ms", amount / 1e6)
				    : figure_of("%.3f s", amount / 1e9);
	if (amount < 1000 && amount != floor(amount))
		return figure_of("%.1f", amount);
	return amount < 0x1p64 ? figure_count((uint64_t)round(amount)) : figure_of("%g", amount);
}

struct figure figure_change(double fraction)
{
	double size = fabs(100 * fraction);

	if (!size)
		return figure_of("0%%");
	if (isinf(size))
		return figure_of("+inf%%");
	return figure_of("%+.*f%%", (int)fmin(fmax(1 - floor(log10(size)), 2), 20), 100 * fraction);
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
