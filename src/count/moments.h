/* A running mean and variance, by Welford's method. All zeroes is no values yet. */
#pragma once

#include <stdint.h>

struct moments {
	uint64_t count;
	double mean;
	double squares; /* the sum of squared distances from the mean */
};

void moments_add(struct moments *moments, double value);

/* The standard error of the mean, which is what perf prints after "+-". */
double moments_error(const struct moments *moments);
double moments_error_percent(const struct moments *moments);
