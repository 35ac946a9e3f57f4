/* What the caller may do with perf events: its capabilities, and kernel.perf_event_paranoid. */
#pragma once

#include "kernel/perf.h"

/* False if the kernel has no perf events or /proc is missing. */
bool perf_paranoid_level(int *level);

/* Whether the caller has a CAP_*, or CAP_SYS_ADMIN, which includes those for perf and BPF. */
bool has_capability(unsigned capability);

/* Whether the caller's capabilities lift perf_event_paranoid. */
bool perf_is_privileged(void);

/* Which level or missing capability forbids this event; NULL if none does. `code` is the errno. */
MUST_CHECK struct tally_error *perf_missing_right(const struct tally_event *event,
						  struct perf_scope scope, int code);

/* For an event that happens only in the kernel, where only user space may be counted. */
RETURNS_ERROR struct tally_error *perf_missing_kernel_right(void);
