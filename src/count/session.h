/* One count, from opening the events to the last reading, over every source that they need. */
#pragma once

#include "source/source.h"
#include "source/workload.h"

struct session_options {
	const struct tally_events *events; /* regrouped; must outlive the session */
	char *const *argv;                 /* the command to start, or NULL */

	/* What to count in place of the command. */
	const cpuset *cpus;
	const pid_t *tasks;
	size_t task_count;
	bool whole_processes; /* `tasks` are processes, and not threads */
	bool command_too;     /* as one more task */

	bool no_inherit;
	bool per_thread;     /* keep the command's threads apart */
	bool start_disabled; /* until session_enable() */
	bool aslr;           /* under the software PMU */

	/* Runs in the command's process before exec, to undo what tally did to its own. */
	void (*prepare_child)(void *context);
	void *context;
};

struct session;

/* Forks the command, held, and opens the events. Fails if none may be counted. */
MUST_CHECK struct tally_error *session_open(const struct session_options *options,
					    struct session **session);

/* Starts counting, and the command. If that cannot run, its exit status is 126 or 127. */
MUST_CHECK struct tally_error *session_begin(struct session *session);
MUST_CHECK struct tally_error *session_enable(struct session *session, bool enable);

/* The monotonic time at which the table's elapsed time was 0. */
uint64_t session_start_time(const struct session *session);

/* Attends to the command after a SIGCHLD, or with `block` until it ends. *ended says if it has. */
MUST_CHECK struct tally_error *session_tend(struct session *session, bool block, bool *ended);

/* Whether every task that the session attached to has ended. */
bool session_tasks_ended(const struct session *session);

/* Brings the table up to date. */
MUST_CHECK struct tally_error *session_read(struct session *session);
const struct count_table *session_table(const struct session *session);

/* The command's process id, exit status and resource usage. */
const struct workload *session_workload(const struct session *session);

/* Kills the command if it still runs. Takes NULL. */
void session_close(struct session *session);

DEFINE_CLEANUP(session_close, struct session *)
