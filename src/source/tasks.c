#include "source/tasks.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/number.h"

static struct tally_error *list_ids(const char *path, task_list *ids)
{
	DIR *folder = opendir(path);
	struct tally_error *error = NULL;
	uint64_t id;

	if (!folder)
		return error_system(errno, "cannot list %s", path);
	for (struct dirent *entry; !error && (entry = readdir(folder));)
		if (parse_digits(entry->d_name, strlen(entry->d_name), 10, &id))
			error = array_push(ids, (pid_t)id);
	closedir(folder);
	return error;
}

struct tally_error *task_list_threads(pid_t pid, task_list *threads)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);

	struct tally_error *error = list_ids(path, threads);

	if (!error || (tally_error_errno(error) != ENOENT && tally_error_errno(error) != ESRCH))
		return error;
	tally_error_free(error);
	return error_input("there is no process %d", pid);
}

struct tally_error *task_list_everything(task_list *threads)
{
	AUTO_ARRAY task_list processes = { 0 };

	TRY(list_ids("/proc", &processes));
	array_for_each(pid, &processes) {
		struct tally_error *error = task_list_threads(*pid, threads);

		if (error && tally_error_get_kind(error) != TALLY_ERROR_INPUT)
			return error;
		tally_error_free(error); /* it has just ended */
	}
	return NULL;
}

void task_read_comm(pid_t tid, char comm[COMM_SIZE])
{
	char path[64], value[128];

	snprintf(path, sizeof(path), "/proc/%d/comm", tid);
	if (!file_read_value(path, value, sizeof(value)))
		snprintf(comm, COMM_SIZE, "%.*s", COMM_SIZE - 1, value);
}

bool task_has_children(pid_t pid)
{
	char path[64], first[2];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/children", pid, pid);
	return file_read_value(path, first, sizeof(first)) == EOVERFLOW;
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
