/* CPU time as the kernel accounts it, in nanoseconds. /proc gives it only to the clock tick. */
#pragma once

#include <sys/resource.h>

#include "base/macros.h"

struct cpu_time {
	uint64_t user;
	uint64_t system;
};

struct cpu_time cpu_time_of_usage(const struct rusage *usage);

/* These return false if it cannot be read. A process includes the children it has waited for. */
bool cpu_time_of_caller(struct cpu_time *time);
bool cpu_time_of_task(pid_t id, bool whole_process, struct cpu_time *time);
bool cpu_time_of_cpu(int cpu, struct cpu_time *time);
