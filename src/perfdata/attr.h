/* A perf_event_attr as a recording stores it. */
#pragma once

#include <linux/perf_event.h>

#include "base/cursor.h"
#include "base/text.h"

/* Fields that `in` is too short for are zero, and those that this build lacks are dropped. */
struct perf_event_attr attr_decode(struct cursor in);

/* What perf calls an event that its recording does not name: "cycles:u", "raw 0xc4". */
void attr_describe(const struct perf_event_attr *attr, struct text *name);
