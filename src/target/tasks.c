#include "target/tasks.h"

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

struct lineage {
	pid_t parent, child;
};

typedef ARRAY(struct lineage) lineage_list;

static int compare_parents(const void *left, const void *right)
{
	return COMPARE(((const struct lineage *)left)->parent,
		       ((const struct lineage *)right)->parent);
}

/* 0 if the process is gone. */
static pid_t parent_of(pid_t pid)
{
	char path[64], stat[2048];

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);

	const char *name_end =
		file_read_value(path, stat, sizeof(stat)) ? NULL : strrchr(stat, ')');

	if (!name_end || strlen(name_end) < strlen(") S "))
		return 0;
	return (pid_t)strtol(name_end + strlen(") S "), NULL, 10);
}

/* /proc/PID/task/TID/children would be quicker, but many kernels are built without it. */
static struct tally_error *list_lineages(lineage_list *lineages)
{
	AUTO_ARRAY task_list everyone = { 0 };
	char self[16] = "";

	if (readlink("/proc/self", self, sizeof(self) - 1) < 0 ||
	    strtol(self, NULL, 10) != getpid())
		return error_unsupported("/proc is missing, or is another pid namespace's");
	TRY(list_ids("/proc", &everyone));
	array_for_each(pid, &everyone)
		TRY(array_push(lineages, (struct lineage){ parent_of(*pid), *pid }));
	array_sort(lineages, compare_parents);
	return NULL;
}

/* Each child is given once, even if ids were reused during the listing and now form a circle. */
static struct tally_error *take_children(lineage_list *lineages, pid_t parent, task_list *children)
{
	const struct lineage key = { parent };
	struct lineage *first = lineages->items, *at = NULL;

	if (first)
		at = bsearch(&key, first, lineages->count, sizeof(key), compare_parents);
	while (at && at > first && at[-1].parent == parent)
		at--;
	for (; at && at < first + lineages->count && at->parent == parent && at->child; at++) {
		TRY(array_push(children, at->child));
		at->child = 0;
	}
	return NULL;
}

struct tally_error *task_list_descendants(pid_t root, task_list *processes)
{
	AUTO_ARRAY lineage_list lineages = { 0 };
	size_t next = processes->count;

	TRY(list_lineages(&lineages));
	TRY(take_children(&lineages, root, processes));
	while (next < processes->count)
		TRY(take_children(&lineages, processes->items[next++], processes));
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
