#include "count/moments.h"

void moments_add(struct moments *moments, double value)
{
	double distance = value - moments->mean;

	moments->mean += distance / (double)++moments->count;
	moments->squares += distance * (value - moments->mean);
}

double moments_error(const struct moments *moments)
{
	double count = (double)moments->count;

	/* With -fno-math-errno this is one instruction, and libm stays unloaded. */
	return count > 1 ? __builtin_sqrt(moments->squares / (count - 1) / count) : 0;
}

double moments_error_percent(const struct moments *moments)
{
	return moments->mean ? 100 * moments_error(moments) / moments->mean : 0;
}
