/* Running processes and threads, from /proc. */
#pragma once

#include <sys/types.h>

#include "base/array.h"

enum {
	COMM_SIZE = 16
};

typedef ARRAY(pid_t) task_list;

/* Appends the threads of a process. It is an input error if there is no such process. */
MUST_CHECK struct tally_error *task_list_threads(pid_t pid, task_list *threads);

/* Appends every thread of every process. */
MUST_CHECK struct tally_error *task_list_everything(task_list *threads);

/* Appends the processes below `root`, parents first. */
MUST_CHECK struct tally_error *task_list_descendants(pid_t root, task_list *processes);

/* Leaves `comm` as it is if the thread is gone. */
void task_read_comm(pid_t tid, char comm[COMM_SIZE]);

/* Whether a process's first thread has children that it has not waited for. */
bool task_has_children(pid_t pid);

/* Whether a thread, or with `whole_process` any thread of a process, has yet to exit. */
bool task_is_alive(pid_t id, bool whole_process);
