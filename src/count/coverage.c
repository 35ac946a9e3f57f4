#include "count/coverage.h"

#include "machine/topology.h"
#include "target/cpu_time.h"
#include "target/privileged.h"

#define TICK_SLACK_NS (30 * NS_PER_MS)

static bool is_counted_by_kernel(const struct count_table *table, size_t event)
{
	return table->events->events.items[event].source == SOURCE_KERNEL &&
	       table_cell(table, 0, event)->state == CELL_COUNTING;
}

void coverage_open(struct coverage *coverage, struct count_table *table,
		   const struct workload *workload, bool inherit)
{
	const cpuset *online;
	bool uses_kernel = false;

	*coverage = (struct coverage){ table, workload, inherit };
	for (size_t i = 0; i < table->outcomes.count; i++)
		uses_kernel |= is_counted_by_kernel(table, i);
	if (uses_kernel && !error_discard(machine_online_cpus(table->events->machine, &online)))
		exec_watch_open(&coverage->execs, workload->pid, inherit, online);
}

void coverage_begin(struct coverage *coverage)
{
	if (coverage->table && !coverage->execs.count)
		coverage->command_sheds =
			command_sheds_counters(coverage->workload->options.argv[0]);
}

/* An event is enabled for as long as its tasks are on a CPU. 0 if no event can tell. */
static uint64_t time_followed(const struct count_table *table)
{
	for (size_t i = 0; i < table->outcomes.count; i++) {
		const struct tally_event *event = &table->events->events.items[i];
		uint64_t total = 0;

		if (!is_counted_by_kernel(table, i) || event->inherit == CHOICE_NO ||
		    table->events->events.items[event->leader].attr.perf.pinned)
			continue;
		for (size_t place = 0; place < table->places.count; place++)
			if (table->places.items[place].cpu < 0)
				total += table_cell(table, place, i)->count.enabled;
		return total;
	}
	return 0;
}

/*
 * Where no record tells, a large share that went uncounted still shows in the CPU time. The margin
 * is wide, since short processes may have their exit, which no event sees, booked as user time.
 */
static bool ran_unfollowed(const struct coverage *coverage)
{
	bool records_tell = coverage->execs.count && !coverage->execs.shedding.may_have_missed;
	uint64_t followed = time_followed(coverage->table);

	return !records_tell && coverage->inherit && !coverage->was_paused && followed &&
	       cpu_time_of_usage(&coverage->workload->usage).user >
		       followed + followed / 2 + TICK_SLACK_NS;
}

/* The elapsed time is the command's own, and so is whole. */
static bool follows_children(const struct coverage *coverage, const struct tally_event *event)
{
	if (event->source == SOURCE_TOOL && event->attr.perf.config == TOOL_DURATION_TIME)
		return false;
	return event->inherit ? event->inherit == CHOICE_YES : coverage->inherit;
}

struct tally_error *coverage_mark(struct coverage *coverage)
{
	struct count_table *table = coverage->table;

	if (!table)
		return NULL;
	TRY(exec_watch_read(&coverage->execs));

	const char *outlived = workload_outlived_reason(coverage->workload);
	bool shed = coverage->command_sheds || coverage->execs.shedding.happened ||
		    (!outlived && ran_unfollowed(coverage));

	for (size_t i = 0; i < table->outcomes.count; i++) {
		const char **partial = &table->outcomes.items[i].partial;

		if (shed && is_counted_by_kernel(table, i))
			*partial = SHEDDING_REASON;
		if (!*partial && table_cell(table, 0, i)->state == CELL_COUNTING &&
		    follows_children(coverage, &table->events->events.items[i]))
			*partial = outlived;
	}
	return NULL;
}

void coverage_close(struct coverage *coverage)
{
	exec_watch_close(&coverage->execs);
}
