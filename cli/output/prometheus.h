/* A count in Prometheus's text format, for node_exporter's textfile collector. */
#pragma once

#include "count/result.h"

/* `result` holds running totals. */
void prometheus_format(const struct result *result, struct text *out);
