#include "measure/gauge.h"

const char *gauge_source_name(enum gauge_source source)
{
	static const char *const names[] = {
		[SOURCE_OF_KERNEL] = "kernel",
		[SOURCE_OF_HARDWARE] = "hardware",
		[SOURCE_OF_SOFT] = "soft",
	};

	return names[source];
}

const char *gauge_caveat(const struct gauge *gauge)
{
	if (gauge->modelled)
		return "modelled by the software PMU, in runs of its own; user space only";
	if (gauge->source == SOURCE_OF_SOFT)
		return "emulated by the software PMU, in runs of its own; user space only";
	if (gauge->estimated)
		return "estimated: it shared a hardware counter with other events";
	return gauge->user_only ? "counted in user space only" : NULL;
}
