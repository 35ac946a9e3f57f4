#include "target/target.h"

#include <string.h>

#include "base/number.h"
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
struct tally_error *target_add_tasks(struct target *target, const char *list)
{
	static const char separators[] = ", \t\r\n";

	while (*(list += strspn(list, separators))) {
		size_t length = strcspn(list, separators);

		TRY(add_task(target, list, length));
		list += length;
	}
	return target->tasks.count ? NULL : error_input("the list needs at least one id");
}

struct tally_error *target_add_cpus(struct target *target, struct tally_machine *machine,
				    const char *list)
{
	AUTO_TEXT struct text online_list = { 0 };
	const cpuset *online;

	TRY(machine_online_cpus(machine, &online));
	target->every_cpu = !list;
	cpuset_format(online, &online_list);
	TRY(text_check(&online_list));
	TRY(cpuset_parse(&target->cpus, list && strcmp(list, "all") ? list : online_list.bytes));
	array_for_each(cpu, &target->cpus)
		if (!cpuset_has(online, *cpu))
			return error_with_remedy(error_input("CPU %d is not online", *cpu),
						 "the online CPUs are %s", online_list.bytes);
	return target->cpus.count ? NULL : error_input("the list needs at least one CPU");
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
