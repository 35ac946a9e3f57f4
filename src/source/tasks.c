#include "source/tasks.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/number.h"

struct tally_error *task_list_threads(pid_t pid, task_list *threads)
{
	struct tally_error *error = NULL;
	char path[64];
	uint64_t tid;

	snprintf(path, sizeof(path), "/proc/%d/task", pid);

	DIR *folder = opendir(path);

	if (!folder)
		return errno == ENOENT ? error_input("there is no process %d", pid)
				       : error_system(errno, "cannot list the threads of %d", pid);
	for (struct dirent *entry; !error && (entry = readdir(folder));)
		if (parse_digits(entry->d_name, strlen(entry->d_name), 10, &tid))
			error = array_push(threads, (pid_t)tid);
	closedir(folder);
	return error;
}

void task_read_comm(pid_t tid, char comm[COMM_SIZE])
{
	char path[64], value[128];

	snprintf(path, sizeof(path), "/proc/%d/comm", tid);
	if (!file_read_value(path, value, sizeof(value)))
		snprintf(comm, COMM_SIZE, "%.*s", COMM_SIZE - 1, value);
}

static bool thread_is_alive(pid_t tid)
{
	char path[64], stat[2048];

	snprintf(path, sizeof(path), "/proc/%d/stat", tid);

	int code = file_read_value(path, stat, sizeof(stat));
	const char *name_end = strrchr(stat, ')');

	if (code || !name_end || !name_end[1])
		return code != ENOENT && code != ESRCH;
	return name_end[2] != 'Z' && name_end[2] != 'X';
}

bool task_is_alive(pid_t id, bool whole_process)
{
	AUTO_ARRAY task_list threads = { 0 };

	if (thread_is_alive(id))
		return true;
	/* The first thread may exit before the others. */
	return whole_process && !error_discard(task_list_threads(id, &threads)) &&
	       threads.count > 1;
}
