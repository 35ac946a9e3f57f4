/* The metrics that need no vendor's table. */
#pragma once

#include "machine/vendor/vendor.h"

/* The last has a NULL name. */
extern const struct metric_definition builtin_metrics[];

/* One of topdown's categories. Its formula holds for any kind of core that has its event. */
struct topdown_share {
	unsigned level;
	const char *event; /* in sysfs; the share is printed beside it */
	const char *label; /* perf 6.1's */
	struct metric_definition metric;
};

enum {
	TOPDOWN_LEVELS = 2,
	TOPDOWN_SHARES = 16,
};

extern const struct topdown_share topdown_shares[TOPDOWN_SHARES];
