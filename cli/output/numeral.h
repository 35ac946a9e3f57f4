/* Numbers as people read and type them. */
#pragma once

#include "base/error.h"
#include "measure/gauge.h"

struct numeral {
	char text[48];
};

/* "1,234,567" */
struct numeral numeral_count(uint64_t count);

/* "+1,234" */
struct numeral numeral_difference(uint64_t before, uint64_t after);

/* "12.34 ms", "5.60 MiB", "1,234,567" or "0.3" */
struct numeral numeral_amount(double amount, enum gauge_unit unit);

/* "+1.23%" for 0.0123. Only 0 is shown as zero. */
struct numeral numeral_change(double fraction);

/* "0.1%" gives 0.001. `option` is for the message. */
MUST_CHECK struct tally_error *parse_percentage(const char *option, const char *text,
						double *fraction);
