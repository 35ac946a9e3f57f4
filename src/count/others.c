#include "count/others.h"

#include "base/clock.h"
#include "launch/choose.h"

bool others_are_named(const struct tally_counters_options *options)
{
	return options->command || options->pid || options->cpus;
}

static struct tally_error *check_options(const struct tally_counters_options *options)
{
	if (!!options->command + !!options->pid + !!options->cpus > 1)
		return error_input("the options have more than one of a command, a pid and CPUs");
	if (options->command && !options->command[0])
		return error_input("the command is empty");
	if (options->flags & TALLY_COUNT_SOFT && options->flags & TALLY_COUNT_NO_SOFT)
		return error_input("the flags both ask for the software PMU and forbid it");
	if (options->pid && (options->pid < 0 || options->pid > INT32_MAX ||
			     !task_is_alive((pid_t)options->pid, true)))
		return error_input("there is no process %lld", (long long)options->pid);
	return NULL;
}

static struct tally_error *add_string(void *text, struct tally_events *list)
{
	return events_add(list, text);
}

static enum source_mode mode_of(uint64_t flags)
{
	if (flags & TALLY_COUNT_SOFT)
		return SOURCE_MODE_SOFT;
	return flags & TALLY_COUNT_NO_SOFT ? SOURCE_MODE_KERNEL : SOURCE_MODE_AUTO;
}

struct tally_error *others_open(struct others *others, const char *text,
				const struct tally_counters_options *options,
				struct tally_events **events)
{
	AUTO_MACHINE struct tally_machine *machine = NULL;
	struct target *target = &others->target;
	char **command = NULL;

	TRY(check_options(options));
	TRY(machine_acquire(options->machine, &machine));
	TRY(events_build(machine, mode_of(options->flags), options->command, add_string,
			 (void *)(text ?: ""), events));
	if (options->command && !(command = arena_copy_words(&(*events)->arena, options->command)))
		return error_no_memory();
	if (options->pid)
		TRY(array_push(&target->tasks, (pid_t)options->pid));
	if (options->cpus)
		TRY(target_add_cpus(target, machine, options->cpus));
	return count_run_open(
		&(struct count_options){ .events = *events,
					 .argv = command,
					 .cpus = options->cpus ? &target->cpus : NULL,
					 .tasks = target->tasks.items,
					 .task_count = target->tasks.count,
					 .whole_processes = true,
					 .whole_tree = options->flags & TALLY_COUNT_WHOLE_TREE },
		&others->run);
}

static struct tally_error *look_for_end(struct others *others)
{
	bool ended;

	if (others->has_ended || !others->has_started)
		return NULL;
	TRY(count_run_tend(others->run, false, &ended));
	if (!ended)
		return NULL;
	others->has_ended = true;
	return count_run_read(others->run);
}

struct tally_error *others_enable(struct others *others, bool enable)
{
	if (enable && !others->has_started) {
		struct tally_error *error = count_run_begin(others->run);

		others->has_started = true;
		if (error)
			error_discard(look_for_end(others));
		return error;
	}
	TRY(look_for_end(others));
	return others->has_started && !others->has_ended ? count_run_enable(others->run, enable)
							 : NULL;
}

struct tally_error *others_read(struct others *others)
{
	TRY(look_for_end(others));
	return others->has_ended ? NULL : count_run_read(others->run);
}

struct tally_error *others_wait(struct others *others, uint64_t deadline)
{
	bool has_input;

	if (!others->has_started)
		return error_with_remedy(error_input("the counters have not been started"),
					 "call tally_counters_start() first");
	TRY(look_for_end(others));
	while (!others->has_ended && monotonic_ns() < deadline) {
		TRY(count_run_sleep(others->run, -1, deadline, &has_input));
		TRY(look_for_end(others));
	}
	return NULL;
}

void others_close(struct others *others)
{
	count_run_close(others->run);
	target_free(&others->target);
}
