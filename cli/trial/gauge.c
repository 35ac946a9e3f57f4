#include "trial/gauge.h"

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
	if (gauge->source == SOURCE_OF_SOFT)
		return "emulated by the software PMU, in runs of its own; user space only";
	if (gauge->estimated)
		return "estimated: it shared a hardware counter with other events";
	return gauge->user_only ? "counted in user space only" : NULL;
}

void json_put_gauge(struct json *json, const struct gauge *gauge)
{
	static const char *const units[] = {
		[UNIT_COUNT] = "",
		[UNIT_NANOSECONDS] = "ns",
		[UNIT_BYTES] = "bytes",
	};

	json_put_string(json, "name", gauge->name);
	json_put_string(json, "unit", units[gauge->unit]);
	json_put_string(json, "source", gauge_source_name(gauge->source));
	json_put_bool(json, "user_only", gauge->user_only);
	json_put_bool(json, "estimated", gauge->estimated);
}
