#include "count/follow.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "kernel/counting.h"

static struct followed_task *find_task(const struct follower *follower, pid_t tid)
{
	array_for_each(task, &follower->tasks)
		if (task->tid == tid)
			return task;
	return NULL;
}

static struct tally_error *adopt(struct follower *follower, pid_t tid)
{
	struct count_table *table = follower->kernel->table;
	size_t place = table->places.count;

	TRY(table_add_place(table, (struct count_place){ tid, -1 }));
	TRY(array_push(&follower->tasks, (struct followed_task){ tid, place }));
	return kernel_source_attach(follower->kernel, place,
				    follower->counting ? START_NOW : START_WHEN_ENABLED, false);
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

static struct tally_error *handle_stop(struct follower *follower, pid_t tid, int status)
{
	if (ptrace_event(status) == PTRACE_EVENT_EXEC)
		follow_exec(follower, tid);

	struct tally_error *error = find_task(follower, tid) ? NULL : adopt(follower, tid);
	const struct followed_task *task = find_task(follower, tid);

	if (task)
		task_read_comm(tid, follower->kernel->table->places.items[task->place].comm);
	resume(tid, status);
	return error;
}

static void observe(void *context, pid_t tid, int status)
{
	struct follower *follower = context;
	struct followed_task *task = find_task(follower, tid);
	struct tally_error *error = NULL;

	if (WIFSTOPPED(status))
		error = handle_stop(follower, tid, status);
	else if (task)
		forget(follower, task);
	if (follower->error)
		tally_error_free(error);
	else
		follower->error = error;
}

struct tally_error *follower_start(struct follower *follower, struct count_source *kernel,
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
	workload_observe(workload, observe, follower);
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
	tally_error_free(TAKE(follower->error));
	array_for_each(task, &follower->tasks)
		if (follower->kernel)
			release(task->tid);
	array_free(&follower->tasks);
}
