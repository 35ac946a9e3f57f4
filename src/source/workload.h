/* A command to measure. It is forked first and held, so that counters can attach before exec. */
#pragma once

#include <signal.h>
#include <sys/resource.h>

#include "base/error.h"

struct workload_options {
	char *const *argv;
	/*
	 * Replaces execvp() in the child, to start the command some other way. It returns only on
	 * failure, with an errno.
	 */
	int (*exec)(void *context, char *const argv[]);
	void *context;
};

struct workload {
	pid_t pid;  /* 0 before the fork and once reaped */
	int socket; /* releases the child, and brings back the errno of a failed exec */
	int wait_status;
	struct rusage usage;
};

MUST_CHECK struct tally_error *workload_fork(struct workload *workload,
					     const struct workload_options *options);

/* Lets the child exec, without waiting for it to. */
MUST_CHECK struct tally_error *workload_release(struct workload *workload);

/*
 * Waits until the released child has exec'd. If it could not, it is reaped, the error says why
 * and workload_exit_status() is 126 or 127.
 */
MUST_CHECK struct tally_error *workload_await_exec(struct workload *workload, const char *name);

/* The same, but leaves the reaping to the caller. */
MUST_CHECK struct tally_error *workload_exec_error(struct workload *workload, const char *name);

/* What the child does to start the command. Returns only on failure, with an errno. */
int workload_exec(const struct workload_options *options, char *const argv[]);

/* Reaps the child if it has ended, or with `block` once it has. True when it is gone. */
bool workload_reap(struct workload *workload, bool block);

/* As a shell gives it: the exit code, or 128 plus the signal. */
int workload_exit_status(const struct workload *workload);

/* Kills and reaps the child if it is still there. Takes a zeroed workload. */
void workload_destroy(struct workload *workload);
