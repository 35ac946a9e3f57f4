/* What this machine offers this user, found without tally, as in cli/probes.py. */
#pragma once

#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "testing.h"

static inline void need_event(struct perf_event_attr attr, const char *reason)
{
	attr.size = sizeof(attr);
	attr.disabled = attr.exclude_kernel = attr.exclude_hv = true;

	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

	if (fd < 0)
		skip_because(reason);
	close(fd);
}

static inline void need_software_events(void)
{
	need_event((struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE },
		   "lacks software: perf events in user space");
}

static inline void need_breakpoints(void)
{
	need_event((struct perf_event_attr){ .type = PERF_TYPE_BREAKPOINT,
					     .bp_type = HW_BREAKPOINT_W,
					     .bp_addr = 0x10000,
					     .bp_len = HW_BREAKPOINT_LEN_8 },
		   "lacks breakpoints: debug registers");
}

static inline void need_x86_64(void)
{
#ifndef __x86_64__
	skip_because("lacks soft: x86-64");
#endif
}
