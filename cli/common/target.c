#include "common/target.h"

#include <string.h>
#include <sys/resource.h>

#include "base/number.h"
#include "common/message.h"
#include "machine/topology.h"

static struct tally_error *add_task(struct target *target, const char *word, size_t length)
{
	const char *kind = target->whole_processes ? "process" : "thread";
	uint64_t id;

	if (!parse_digits(word, length, 10, &id) || !id || id > INT32_MAX)
		return error_with_remedy(
			error_input("'%.*s' is not a %s id", (int)length, word, kind),
			"give numbers, separated by commas");
	if (!task_is_alive((pid_t)id, target->whole_processes))
		return error_input("there is no %s %d", kind, (pid_t)id);
	array_for_each(task, &target->tasks)
		if (*task == (pid_t)id)
			return NULL;
	return array_push(&target->tasks, (pid_t)id);
}

/* Spaces and line ends separate too, so that -p "$(pidof NAME)" works. */
static struct tally_error *add_tasks(struct target *target, const char *list)
{
	static const char separators[] = ", \t\r\n";

	while (*(list += strspn(list, separators))) {
		size_t length = strcspn(list, separators);

		TRY(add_task(target, list, length));
		list += length;
	}
	return target->tasks.count ? NULL : error_input("-p and -t need at least one id");
}

static struct tally_error *add_cpus(struct target *target, struct tally_machine *machine,
				    const char *list)
{
	AUTO_TEXT struct text online_list = { 0 };
	const cpuset *online;

	TRY(machine_online_cpus(machine, &online));
	cpuset_format(online, &online_list);
	TRY(text_check(&online_list));
	TRY(cpuset_parse(&target->cpus, list && strcmp(list, "all") ? list : online_list.bytes));
	array_for_each(cpu, &target->cpus)
		if (!cpuset_has(online, *cpu))
			return error_with_remedy(error_input("CPU %d is not online", *cpu),
						 "the online CPUs are %s", online_list.bytes);
	return target->cpus.count ? NULL : error_input("-C needs at least one CPU");
}

struct tally_error *target_resolve(const struct target_options *options,
				   struct tally_machine *machine, bool has_command,
				   struct target *target)
{
	bool wants_cpus = options->all_cpus || options->cpus;

	if (options->pids && options->tids)
		return error_with_remedy(error_input("-p and -t cannot be combined"),
					 "give the threads of the process to -t");
	if (!options->pids && !options->tids)
		return wants_cpus || !has_command ? add_cpus(target, machine, options->cpus) : NULL;
	if (wants_cpus)
		note("warning: as in perf, -p and -t override -a and -C");
	target->whole_processes = options->pids;
	return add_tasks(target, options->pids ? options->pids : options->tids);
}

bool target_is_command(const struct target *target)
{
	return !target->cpus.count && !target->tasks.count;
}

void target_free(struct target *target)
{
	array_free(&target->cpus);
	array_free(&target->tasks);
}

static struct rlimit original_file_limit;

/* If the limit stays as it is, an open that runs into it says so. */
void raise_file_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur == limit.rlim_max)
		return;
	if (!setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max }))
		original_file_limit = limit;
}

void restore_file_limit(void)
{
	if (original_file_limit.rlim_max)
		setrlimit(RLIMIT_NOFILE, &original_file_limit);
}
