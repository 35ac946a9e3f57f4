/* The times that tally measures itself. */
#include "count/sources.h"
#include "target/cpu_time.h"

/* The times of one task or CPU, of the command, or of the caller. */
struct account {
	struct cpu_time seen;
	struct cpu_time counted;
};

struct tool_source {
	struct count_source source;
	const struct count_options *options;
	const struct workload *workload;
	bool enabled;
	const char *partial;
	ARRAY(struct account) accounts; /* none if only duration_time is counted */
};

static bool read_task(struct tool_source *tool, pid_t id, bool whole_process, struct cpu_time *time)
{
	if (whole_process && task_has_children(id))
		tool->partial = "a child's time is added only when it has been waited for";
	return cpu_time_of_task(id, whole_process, time);
}

static bool read_time(struct tool_source *tool, size_t index, struct cpu_time *time)
{
	const struct count_options *options = tool->options;

	if (options->task_count)
		return read_task(tool, options->tasks[index], options->whole_processes, time);
	if (options->cpus)
		return cpu_time_of_cpu(options->cpus->items[index], time);
	if (!options->argv) {
		tool->partial = options->no_inherit ? NULL : "it is the calling thread's alone";
		return cpu_time_of_caller(time);
	}
	if (tool->workload->pid)
		return read_task(tool, tool->workload->pid, true, time);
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

static void update_accounts(struct tool_source *tool)
{
	for (size_t i = 0; i < tool->accounts.count; i++) {
		struct account *account = &tool->accounts.items[i];
		struct cpu_time now;

		if (!read_time(tool, i, &now)) {
			tool->partial = "a task or CPU went away before its times were read";
			continue;
		}
		advance(tool->enabled, now.user, &account->seen.user, &account->counted.user);
		advance(tool->enabled, now.system, &account->seen.system, &account->counted.system);
	}
}

static void set_cell(struct count_table *table, size_t place, size_t event, uint64_t value)
{
	*table_cell(table, place, event) =
		(struct cell){ { value, table->enabled_ns, table->enabled_ns }, CELL_COUNTING };
}

/* Each CPU has its own time; the times of tasks are summed at the first place. */
static void fill_cpu_time(struct tool_source *tool, size_t event, bool user)
{
	uint64_t value = 0;

	for (size_t i = 0; i < tool->accounts.count; i++) {
		const struct cpu_time *counted = &tool->accounts.items[i].counted;

		value = (tool->options->cpus ? 0 : value) +
			(user ? counted->user : counted->system);
		set_cell(tool->source.table, tool->options->cpus ? i : 0, event, value);
	}
	tool->source.table->outcomes.items[event].partial = tool->partial;
}

static struct tally_error *read_tool(struct count_source *source)
{
	struct tool_source *tool = CONTAINER_OF(source, struct tool_source, source);
	struct count_table *table = source->table;

	update_accounts(tool);
	for (size_t i = 0; i < table->outcomes.count; i++) {
		const struct tally_event *event = &table->events->events.items[i];

		if (event->source != SOURCE_TOOL)
			continue;
		if (event->attr.perf.config == TOOL_DURATION_TIME)
			set_cell(table, 0, i, table->enabled_ns);
		else
			fill_cpu_time(tool, i, event->attr.perf.config == TOOL_USER_TIME);
	}
	return NULL;
}

static struct tally_error *enable_tool(struct count_source *source, bool enable)
{
	TRY(read_tool(source));
	CONTAINER_OF(source, struct tool_source, source)->enabled = enable;
	return NULL;
}

static void close_tool(struct count_source *source)
{
	struct tool_source *tool = CONTAINER_OF(source, struct tool_source, source);

	array_free(&tool->accounts);
	free(tool);
}

struct tally_error *tool_source_new(struct count_table *table, const struct count_options *options,
				    const struct workload *workload, struct count_source **source)
{
	static const struct source_ops ops = { enable_tool, read_tool, close_tool };
	struct tool_source *tool = calloc(1, sizeof(*tool));

	if (!tool)
		return error_no_memory();
	*tool = (struct tool_source){ { &ops, table }, options, workload };
	*source = &tool->source;
	array_for_each(event, &table->events->events)
		if (event->source == SOURCE_TOOL && event->attr.perf.config != TOOL_DURATION_TIME)
			TRY(array_resize(&tool->accounts, options->cpus
								  ? options->cpus->count
								  : MAX(options->task_count, 1)));
	return read_tool(*source);
}
