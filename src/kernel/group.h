/* The inside of the kernel source: groups of open counters. */
#pragma once

#include "kernel/counting.h"
#include "kernel/user_read.h"

struct counter {
	int fd;
	size_t event;
	struct perf_event_mmap_page *page; /* for reading in user space, or NULL */
};

/* Counters that one read(2) gives. */
struct open_group {
	size_t place;
	size_t first; /* of its run of counters; the leader */
	size_t count;
	int witness; /* times a pinned group from outside, or -1 */
	bool group_format;
	bool on_cpu;
	bool at_exec; /* the kernel has yet to start it, when the task calls exec */
};

/* What opening an event has taught, for the next place. */
struct lesson {
	union event_attr attr;
	bool opened;
	bool alone; /* it has left its group */
};

struct kernel_source {
	struct count_source source;
	struct kernel_options options;
	ARRAY(struct lesson) lessons; /* one an event */
	ARRAY(struct counter) counters;
	ARRAY(struct open_group) groups;
	ARRAY(uint64_t) buffer; /* fits the largest group's read */
	struct user_reader *user_reader;
};

/* nr, time_enabled and time_running come before the values. */
enum {
	GROUP_HEADER_WORDS = 3
};

static inline struct kernel_source *kernel_source_of(struct count_source *source)
{
	return CONTAINER_OF(source, struct kernel_source, source);
}

void counter_close(struct counter *counter);
