#include "count/follow.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "kernel/counting.h"

struct tally_error *follower_start(struct follower *follower, struct source *kernel,
				   struct workload *workload)
{
	long options = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
		       PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT;

	TRY(array_push(&follower->tasks, (struct followed_task){ workload->pid, 0 }));
	if (ptrace(PTRACE_SEIZE, workload->pid, NULL, options))
		return error_with_remedy(
			error_system(errno, "--per-thread follows a command's threads with ptrace"),
			"allow ptrace, or attach to the running command with -p");
	follower->kernel = kernel;
	follower->workload = workload;
	return NULL;
}

static struct followed_task *find_task(const struct follower *follower, pid_t tid)
{
	array_for_each(task, &follower->tasks)
		if (task->tid == tid)
			return task;
	return NULL;
}

static struct tally_error *adopt(struct follower *follower, pid_t tid, bool counting)
{
	struct count_table *table = follower->kernel->table;
	size_t place = table->places.count;

	TRY(table_add_place(table, (struct place){ tid, -1 }));
	TRY(array_push(&follower->tasks, (struct followed_task){ tid, place }));
	return kernel_source_attach(follower->kernel, place,
				    counting ? START_NOW : START_WHEN_ENABLED, false);
}

static void forget(struct follower *follower, struct followed_task *task)
{
	/* Closing the last event of a tracepoint is slow, so the first thread's stay open. */
	if (task->place)
		kernel_source_retire(follower->kernel, task->place);
	*task = *array_last(&follower->tasks);
	follower->tasks.count--;
}

/* A thread that calls exec takes over the id of its process, whose first thread just vanishes. */
static void follow_exec(struct follower *follower, pid_t tid)
{
	unsigned long former;

	if (ptrace(PTRACE_GETEVENTMSG, tid, NULL, &former) || (pid_t)former == tid)
		return;

	struct followed_task *task = find_task(follower, tid);

	if (task)
		forget(follower, task);
	task = find_task(follower, (pid_t)former);
	if (task)
		task->tid = tid;
}

static int ptrace_event(int status)
{
	return status >> 16;
}

/* The signal that the thread was about to get when it stopped, if any. */
static long pending_signal(int status)
{
	return ptrace_event(status) ? 0 : WSTOPSIG(status);
}

/* This fails only for a thread that has been killed meanwhile, whose end is reported next. */
static void resume(pid_t tid, int status)
{
	bool job_control = ptrace_event(status) == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP;

	ptrace(job_control ? PTRACE_LISTEN : PTRACE_CONT, tid, NULL, pending_signal(status));
}

static struct tally_error *handle_stop(struct follower *follower, pid_t tid, int status,
				       bool counting)
{
	if (ptrace_event(status) == PTRACE_EVENT_EXEC)
		follow_exec(follower, tid);

	struct tally_error *error =
		find_task(follower, tid) ? NULL : adopt(follower, tid, counting);
	const struct followed_task *task = find_task(follower, tid);

	if (task)
		task_read_comm(tid, follower->kernel->table->places.items[task->place].comm);
	resume(tid, status);
	return error;
}

struct tally_error *follower_tend(struct follower *follower, bool block, bool counting)
{
	struct workload *workload = follower->workload;

	while (workload->pid) {
		struct rusage usage;
		int status;
		pid_t tid = (pid_t)TEMP_FAILURE_RETRY(
			wait4(-1, &status, __WALL | (block ? 0 : WNOHANG), &usage));
		struct followed_task *task = find_task(follower, tid);

		if (tid <= 0)
			return tid ? error_system(errno, "cannot wait for the command") : NULL;
		if (WIFSTOPPED(status))
			TRY(handle_stop(follower, tid, status, counting));
		else if (task)
			forget(follower, task);
		if (tid == workload->pid && !WIFSTOPPED(status)) {
			workload->wait_status = status;
			workload->usage = usage;
			workload->pid = 0;
		}
	}
	return NULL;
}

/* Only a stopped thread can be detached. One that has exited cannot be interrupted. */
static void release(pid_t tid)
{
	int status;

	if (task_is_alive(tid, false) && !ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) &&
	    TEMP_FAILURE_RETRY(waitpid(tid, &status, __WALL)) == tid && WIFSTOPPED(status))
		ptrace(PTRACE_DETACH, tid, NULL, pending_signal(status));
}

void follower_stop(struct follower *follower)
{
	if (follower->kernel && follower->workload->pid) {
		kill(follower->workload->pid, SIGKILL);
		error_discard(follower_tend(follower, true, false));
	}
	array_for_each(task, &follower->tasks)
		if (follower->kernel)
			release(task->tid);
	array_free(&follower->tasks);
}
