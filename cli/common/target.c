#include "common/target.h"

#include "common/message.h"

struct tally_error *target_resolve(const struct target_options *options,
				   struct tally_machine *machine, bool has_command,
				   struct target *target)
{
	bool wants_cpus = options->all_cpus || options->cpus;

	if (options->pids && options->tids)
		return error_with_remedy(error_input("-p and -t cannot be combined"),
					 "give the threads of the process to -t");
	if (!options->pids && !options->tids)
		return wants_cpus || !has_command ? target_add_cpus(target, machine, options->cpus)
						  : NULL;
	if (wants_cpus)
		note("warning: as in perf, -p and -t override -a and -C");
	target->whole_processes = options->pids;
	return target_add_tasks(target, options->pids ? options->pids : options->tids);
}
