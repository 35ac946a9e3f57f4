/* The options that say whom to count: -a, -C, -p and -t. */
#pragma once

#include "common/options.h"
#include "machine/machine.h"
#include "source/tasks.h"

struct target_options {
	bool all_cpus;
	const char *cpus;
	const char *pids;
	const char *tids;
};

/* For the option table of a command whose settings have a target_options called `target`. */
#define OPTS_TARGET(type)                                                                   \
	OPT(FLAG, 'a', "all-cpus", NULL, type, target.all_cpus, "everything, on all CPUs"), \
		OPT(TEXT, 'C', "cpu", "LIST", type, target.cpus,                            \
		    "everything, on CPUs such as 0,2-3"),                                   \
		OPT(TEXT, 'p', "pid", "PID,...", type, target.pids, "running processes"),   \
		OPT(TEXT, 't', "tid", "TID,...", type, target.tids, "running threads")

/* With neither CPUs nor tasks, the target is the command that tally starts. */
struct target {
	cpuset cpus;
	task_list tasks; /* distinct, and running when they were checked */
	bool whole_processes;
};

/* As in perf, tasks override CPUs, and no command and no option means all CPUs. */
MUST_CHECK struct tally_error *target_resolve(const struct target_options *options,
					      struct tally_machine *machine, bool has_command,
					      struct target *target);
bool target_is_command(const struct target *target);
void target_free(struct target *target);

/*
 * Events take a descriptor for each CPU or thread, so tally lifts its soft limit on open files.
 * A command that it starts should get the old limit back.
 */
void raise_file_limit(void);
void restore_file_limit(void);
