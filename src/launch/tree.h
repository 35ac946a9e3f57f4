/*
 * The processes of one command. Their root is a subreaper, so a process stays below it through
 * setsid() and any number of forks, and the tree has ended when the root has no child.
 *
 * The root is the caller if every child that it has will be the command's. Otherwise it is a
 * keeper: a process put in between, which reports through a socket.
 */
#pragma once

#include <sys/resource.h>

#include "base/error.h"

/* What the root knows. */
struct tree_state {
	pid_t command;
	int wait_status;
	bool command_ended;
	bool all_ended;
	uint64_t last_end_ns; /* when the last of those that have ended was reaped */
	struct rusage usage;  /* times are summed over those reaped, and ru_maxrss is the largest */
};

/* Hears of every wait status, for a caller that traces the tree. */
typedef void tree_observer(void *context, pid_t tid, int wait_status);

/* All zeroes is no tree. */
struct tree {
	struct tree_state state;
	pid_t root;
	bool has_keeper;
	int reports; /* from the keeper; -1 after the last */
	tree_observer *observer;
	void *context;
};

/* What the command's process is to do. It ends in an exec or an exit. */
struct tree_child {
	int (*run)(void *argument);
	void *argument;
	/*
	 * It may run in the caller's memory, which saves copying and then dropping that. Until it
	 * is told to go on it writes nothing, not even errno; from then on, the caller waits for
	 * its exec.
	 */
	bool may_share_memory;
};

/* Makes the command's process. The caller has blocked every signal. Returns 0 or an errno. */
MUST_CHECK int tree_fork(struct tree *tree, const struct tree_child *child);

/* Brings the state up to date. Does not block. */
void tree_update(struct tree *tree);

/* Signals every process that is left, as far as /proc shows them. */
void tree_signal(const struct tree *tree, int signal);

/* Lets go of what still runs. */
void tree_close(struct tree *tree);
