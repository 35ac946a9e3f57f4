/* The scripted kernel's PMU drivers: which events they accept, and what those then read. */
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "script.h"

enum {
	FD_LIMIT = 8192
};

struct scripted_event {
	const struct scripted_pmu *pmu; /* NULL while the descriptor is not one of ours */
	struct perf_event_attr attr;
	int cpu;
	pid_t pid;
	int leader; /* a descriptor */
	uint64_t serial;
	bool enabled;
	bool step_due; /* it has been enabled since it was last read */
	unsigned steps;
	uint64_t value, time_enabled, time_running;
};

extern struct scripted_event scripted_events[FD_LIMIT];

/* The CPUs that the caller last confined itself to, a bit for each; 0 if it has not. */
extern uint64_t scripted_affinity;

/* NULL for the events that the real kernel gets: software ones, tracepoints and breakpoints. */
const struct scripted_pmu *driver_pmu_for(const struct perf_event_attr *attr);

/* 0, or the errno with which a real driver would refuse the event. */
int driver_check(const struct scripted_event *event, int group_fd);

/* Reads the event in the format that it asked for, after one more step of scripted time. */
ssize_t driver_read(int fd, uint64_t *words, size_t size);
