#include "target/cpu_time.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"

enum {
	PROC_STAT_LIMIT = 16 << 20
};

struct cpu_time cpu_time_of_usage(const struct rusage *usage)
{
	return (struct cpu_time){ timeval_ns(usage->ru_utime), timeval_ns(usage->ru_stime) };
}

bool cpu_time_of_caller(struct cpu_time *time)
{
	struct rusage usage;

	if (getrusage(RUSAGE_THREAD, &usage))
		return false;
	*time = cpu_time_of_usage(&usage);
	return true;
}

/* The time in field `number` of a line whose fields are separated by single spaces. */
static uint64_t field_ns(const char *line, int number)
{
	while (line && number--)
		line = strchr(line + 1, ' ');
	return line ? strtoull(line, NULL, 10) * (NS_PER_SECOND / sysconf(_SC_CLK_TCK)) : 0;
}

bool cpu_time_of_task(pid_t id, bool whole_process, struct cpu_time *time)
{
	/* Fields of /proc/PID/stat, counted from the end of the name. */
	enum {
		USER = 12,
		SYSTEM,
		CHILDREN_USER,
		CHILDREN_SYSTEM
	};
	char path[64], stat[2048];

	if (whole_process)
		snprintf(path, sizeof(path), "/proc/%d/stat", id);
	else
		snprintf(path, sizeof(path), "/proc/%d/task/%d/stat", id, id);

	const char *line = file_read_value(path, stat, sizeof(stat)) ? NULL : strrchr(stat, ')');

	time->user = field_ns(line, USER) + (whole_process ? field_ns(line, CHILDREN_USER) : 0);
	time->system =
		field_ns(line, SYSTEM) + (whole_process ? field_ns(line, CHILDREN_SYSTEM) : 0);
	return line;
}

bool cpu_time_of_cpu(int cpu, struct cpu_time *time)
{
	enum {
		USER = 1,
		NICE,
		SYSTEM
	};
	AUTO_TEXT struct text stat = { 0 };
	char mark[32];

	snprintf(mark, sizeof(mark), "\ncpu%d ", cpu);
	if (error_discard(file_read("/proc/stat", PROC_STAT_LIMIT, &stat)))
		return false;

	const char *line = strstr(text_string(&stat), mark);

	*time = (struct cpu_time){ field_ns(line, USER) + field_ns(line, NICE),
				   field_ns(line, SYSTEM) };
	return line;
}
