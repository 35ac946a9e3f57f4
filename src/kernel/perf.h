/* perf_event_open(2), and what to try when the kernel says no. */
#pragma once

#include "event/event.h"

/* Whom an event counts. */
struct perf_scope {
	pid_t pid; /* a thread, 0 for the caller, -1 for all on `cpu`; or a cgroup's descriptor */
	int cpu;   /* or -1 for any */
	bool is_cgroup;
};

#define PERF_SCOPE_SELF ((struct perf_scope){ .pid = 0, .cpu = -1 })

/* The bare system call, close-on-exec. Returns a descriptor or minus an errno. */
int perf_open(const union event_attr *attr, struct perf_scope scope, int group_fd);

/*
 * Opens `attr`, the caller's copy of the event's, giving up what the user did not insist on: the
 * kernel's share without privileges (which sets *user_only), the precision of :P, and so on. On
 * success `attr` holds what was accepted, for the next CPU or thread. Sets the event's filter.
 * Returns a descriptor or minus an errno.
 */
int perf_open_event(const struct tally_event *event, union event_attr *attr,
		    struct perf_scope scope, int group_fd, bool *user_only);

/* Opens and closes an event, for the caller or on a CPU. Returns 0 or an errno. */
int perf_probe(const struct tally_event *event, bool *user_only);
struct perf_scope perf_probe_scope(const struct tally_event *event);

/*
 * Some groups open and then never get their counters, as when the NMI watchdog holds one. This
 * finds out by running the group on the caller for a moment; false if it cannot tell.
 */
bool perf_group_never_runs(const struct tally_event *events, size_t count);

/* Whether it only ever happens in the kernel, so that counting user space would give 0. */
bool perf_is_kernel_only(const struct tally_event *event);
