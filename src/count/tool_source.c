/* The times that tally measures itself. */
#include "count/sources.h"
#include "source/cpu_time.h"

struct tool_source {
	struct source source;
	const struct session_options *options;
	const struct workload *workload;
	bool enabled;
	bool wants_cpu_time;
	bool lost_a_task;
	ARRAY(struct cpu_time) seen; /* of each task; or one, of the command or the CPUs */
	struct cpu_time counted;
};

static bool read_time(const struct tool_source *tool, size_t index, struct cpu_time *time)
{
	const struct session_options *options = tool->options;

	if (options->task_count)
		return cpu_time_of_task(options->tasks[index], options->whole_processes, time);
	if (options->cpus)
		return cpu_time_of_cpus(options->cpus, time);
	if (!options->argv)
		return cpu_time_of_caller(time);
	if (tool->workload->pid)
		return cpu_time_of_task(tool->workload->pid, true, time);
	*time = cpu_time_of_usage(&tool->workload->usage);
	return true;
}

static void advance(bool enabled, uint64_t now, uint64_t *seen, uint64_t *counted)
{
	if (now <= *seen)
		return;
	*counted += enabled ? now - *seen : 0;
	*seen = now;
}

static void update_cpu_time(struct tool_source *tool)
{
	for (size_t i = 0; i < tool->seen.count; i++) {
		struct cpu_time now, *seen = &tool->seen.items[i];

		if (!read_time(tool, i, &now)) {
			tool->lost_a_task = true;
			continue;
		}
		advance(tool->enabled, now.user, &seen->user, &tool->counted.user);
		advance(tool->enabled, now.system, &seen->system, &tool->counted.system);
	}
}

static struct tally_error *read_tool(struct source *source)
{
	struct tool_source *tool = CONTAINER_OF(source, struct tool_source, source);
	struct count_table *table = source->table;

	if (tool->wants_cpu_time)
		update_cpu_time(tool);

	const uint64_t values[] = {
		[TOOL_DURATION_TIME] = table->enabled_ns,
		[TOOL_USER_TIME] = tool->counted.user,
		[TOOL_SYSTEM_TIME] = tool->counted.system,
	};

	for (size_t i = 0; i < table->outcomes.count; i++) {
		const struct tally_event *event = &table->events->events.items[i];
		uint64_t id = event->attr.perf.config;

		if (event->source != SOURCE_TOOL)
			continue;
		table_cell(table, 0, i)->count =
			(struct raw_count){ values[id], table->enabled_ns, table->enabled_ns };
		if (tool->lost_a_task && id != TOOL_DURATION_TIME)
			table->outcomes.items[i].partial =
				"a task ended before its times were read";
	}
	return NULL;
}

static struct tally_error *enable_tool(struct source *source, bool enable)
{
	TRY(read_tool(source));
	CONTAINER_OF(source, struct tool_source, source)->enabled = enable;
	return NULL;
}

static void close_tool(struct source *source)
{
	struct tool_source *tool = CONTAINER_OF(source, struct tool_source, source);

	array_free(&tool->seen);
	free(tool);
}

struct tally_error *tool_source_new(struct count_table *table,
				    const struct session_options *options,
				    const struct workload *workload, struct source **source)
{
	static const struct source_ops ops = { enable_tool, read_tool, close_tool };
	struct tool_source *tool = calloc(1, sizeof(*tool));

	if (!tool)
		return error_no_memory();
	*tool = (struct tool_source){ { &ops, table }, options, workload };
	*source = &tool->source;
	for (size_t i = 0; i < table->outcomes.count; i++) {
		const struct tally_event *event = &table->events->events.items[i];

		if (event->source != SOURCE_TOOL)
			continue;
		table_cell(table, 0, i)->state = CELL_COUNTING;
		tool->wants_cpu_time |= event->attr.perf.config != TOOL_DURATION_TIME;
	}
	return array_resize(&tool->seen, MAX(options->task_count, 1));
}
