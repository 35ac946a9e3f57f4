/* What perf_event_paranoid and the scripted user's capabilities allow, on Debian's kernel. */
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "script.h"

/* `pmu` is NULL for an event of the real kernel's. */
bool rights_allow(const struct scripted_pmu *pmu, const struct perf_event_attr *attr, pid_t pid);
