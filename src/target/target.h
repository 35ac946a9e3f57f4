/* Whom to measure in place of a command: CPUs, or running tasks. */
#pragma once

#include "machine/machine.h"
#include "target/tasks.h"

/* With neither CPUs nor tasks, the target is the command that tally starts. */
struct target {
	cpuset cpus;
	bool every_cpu;  /* no list picked them */
	task_list tasks; /* distinct, and running when they were checked */
	bool whole_processes;
};

/* Takes ids separated by commas or spaces. */
MUST_CHECK struct tally_error *target_add_tasks(struct target *target, const char *list);

/* Takes a list such as 0,2-3. NULL and "all" are all that are online. */
MUST_CHECK struct tally_error *target_add_cpus(struct target *target, struct tally_machine *machine,
					       const char *list);
bool target_is_command(const struct target *target);
void target_free(struct target *target);
