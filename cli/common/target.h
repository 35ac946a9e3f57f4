/* The options that say whom to count: -a, -C, -p and -t. */
#pragma once

#include "common/options.h"
#include "target/target.h"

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

/* As in perf, tasks override CPUs, and no command and no option means all CPUs. */
MUST_CHECK struct tally_error *target_resolve(const struct target_options *options,
					      struct tally_machine *machine, bool has_command,
					      struct target *target);
