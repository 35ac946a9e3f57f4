#include "count/session.h"

#include <stdio.h>
#include <string.h>

#include "count/choose.h"
#include "count/follow.h"
#include "count/sources.h"
#include "kernel/counting.h"
#include "machine/topology.h"
#include "source/privileged.h"
#include "source/stopwatch.h"

/* How often to start again when a process makes threads while tally attaches to it. */
enum {
	ATTACH_ATTEMPTS = 5
};

struct session {
	struct session_options options;
	struct count_table table;
	struct source *sources[SOURCE_TOOL + 1]; /* by enum event_source; NULL if unused */
	struct workload_options launch;
	struct workload workload;
	struct follower follower;
	struct stopwatch watch;
};

static bool counts_command(const struct session *session)
{
	const struct session_options *options = &session->options;

	return options->argv && !options->cpus && !options->task_count;
}

static struct tally_error *new_kernel_source(struct session *session, bool inherit)
{
	struct kernel_options options = { .inherit = inherit };

	return kernel_source_new(&session->table, &options, &session->sources[SOURCE_KERNEL]);
}

/* Until its exec, the command's process is still called tally. */
static void name_after_command(const struct session *session, struct place *place)
{
	snprintf(place->comm, sizeof(place->comm), "%s", basename(session->options.argv[0]));
}

static struct tally_error *attach(struct session *session, struct place place, bool uncore_only)
{
	size_t index = session->table.places.count;

	if (place.tid == session->workload.pid)
		name_after_command(session, &place);
	else if (place.tid > 0)
		task_read_comm(place.tid, place.comm);
	TRY(table_add_place(&session->table, place));
	return kernel_source_attach(session->sources[SOURCE_KERNEL], index, START_WHEN_ENABLED,
				    uncore_only);
}

static struct tally_error *attach_cpus(struct session *session, const cpuset *cpus,
				       bool uncore_only)
{
	array_for_each(cpu, cpus)
		TRY(attach(session, (struct place){ -1, *cpu }, uncore_only));
	return NULL;
}

/* Beside a task, events that cannot follow one count on the CPUs of their PMU. */
static struct tally_error *attach_uncore(struct session *session)
{
	AUTO_ARRAY cpuset cpus = { 0 };

	array_for_each(event, &session->options.events->events)
		if (event->pmu && event->pmu->needs_cpu)
			array_for_each(cpu, &event->pmu->cpus)
				TRY(cpuset_add(&cpus, *cpu));
	return attach_cpus(session, &cpus, true);
}

static struct tally_error *list_threads(const struct session *session, task_list *threads)
{
	const struct session_options *options = &session->options;

	if (options->command_too && options->argv)
		TRY(array_push(threads, session->workload.pid));
	for (size_t i = 0; i < options->task_count; i++)
		TRY(options->whole_processes ? task_list_threads(options->tasks[i], threads)
					     : array_push(threads, options->tasks[i]));
	return NULL;
}

static int compare_tids(const void *left, const void *right)
{
	return COMPARE(*(const pid_t *)left, *(const pid_t *)right);
}

/* A thread born meanwhile may or may not have inherited counters, so *settled is then false. */
static struct tally_error *attach_threads(struct session *session, bool *settled)
{
	AUTO_ARRAY task_list before = { 0 }, after = { 0 };

	TRY(list_threads(session, &before));
	array_sort(&before, compare_tids);
	for (size_t i = 0; i < before.count; i++)
		if (!i || before.items[i] != before.items[i - 1])
			TRY(attach(session, (struct place){ before.items[i], -1 }, false));
	error_discard(list_threads(session, &after));
	*settled = true;
	array_for_each(tid, &after)
		*settled &= before.count &&
			    bsearch(tid, before.items, before.count, sizeof(*tid), compare_tids);
	return NULL;
}

static struct tally_error *attach_tasks(struct session *session)
{
	bool settled = false;

	for (int attempt = 0; !settled && attempt < ATTACH_ATTEMPTS; attempt++) {
		source_close(TAKE(session->sources[SOURCE_KERNEL]));
		table_release(&session->table);
		TRY(table_init(&session->table, session->options.events));
		TRY(new_kernel_source(session, !session->options.no_inherit));
		TRY(attach_threads(session, &settled));
	}
	array_for_each(outcome, &session->table.outcomes)
		outcome->partial =
			settled ? NULL : "threads that began while tally attached may be missing";
	return attach_uncore(session);
}

static void mark_if_unobservable(struct session *session)
{
	struct count_table *table = &session->table;

	if (!command_sheds_counters(session->options.argv[0]))
		return;
	for (size_t i = 0; i < table->outcomes.count; i++)
		if (table->events->events.items[i].source == SOURCE_KERNEL &&
		    table_cell(table, 0, i)->state == CELL_COUNTING)
			table->outcomes.items[i].partial =
				"the kernel stops counting a setuid, privileged or "
				"unreadable program as it starts; count its CPU with -a";
}

static struct tally_error *attach_command(struct session *session)
{
	const struct session_options *options = &session->options;
	bool follow = options->per_thread && !options->no_inherit;
	struct place *place = &session->table.places.items[0];

	place->tid = session->workload.pid;
	name_after_command(session, place);
	if (!events_use(options->events, SOURCE_KERNEL))
		return NULL;
	TRY(new_kernel_source(session, !options->no_inherit && !follow));
	TRY(kernel_source_attach(session->sources[SOURCE_KERNEL], 0,
				 options->start_disabled ? START_WHEN_ENABLED : START_AT_EXEC,
				 false));
	TRY(attach_uncore(session));
	if (!follow)
		return NULL;
	return follower_start(&session->follower, session->sources[SOURCE_KERNEL],
			      &session->workload);
}

static int exec_command(void *context, char *const argv[])
{
	const struct session *session = context;

	if (session->options.prepare_child)
		session->options.prepare_child(session->options.context);
	return workload_exec(&session->launch, argv);
}

static struct tally_error *fork_command(struct session *session)
{
	const struct session_options *options = &session->options;

	if (counts_command(session))
		TRY(table_add_place(&session->table, (struct place){ .cpu = -1 }));
	if (counts_command(session) && events_use(options->events, SOURCE_SOFT)) {
		enum soft_places places = options->no_inherit   ? SOFT_FIRST_THREAD_ONLY
					  : options->per_thread ? SOFT_PLACE_PER_THREAD
								: SOFT_AT_FIRST_PLACE;

		TRY(soft_source_new(&session->table, places, options->aslr, &session->launch,
				    &session->sources[SOURCE_SOFT]));
	}
	return workload_fork(&session->workload,
			     &(struct workload_options){ options->argv, exec_command, session });
}

static struct tally_error *attach_target(struct session *session)
{
	if (session->options.task_count)
		return attach_tasks(session);
	if (!session->options.cpus)
		return attach_command(session);
	TRY(new_kernel_source(session, false));
	return attach_cpus(session, session->options.cpus, false);
}

struct tally_error *session_open(const struct session_options *options, struct session **session)
{
	CLEANUP(session_close_p) struct session *opened = calloc(1, sizeof(*opened));

	if (!opened)
		return error_no_memory();
	opened->options = *options;
	TRY(table_init(&opened->table, options->events));
	if (options->argv)
		TRY(fork_command(opened));
	TRY(attach_target(opened));
	if (!opened->table.places.count)
		return error_input("there is nothing left to count: the tasks have ended");
	if (events_use(options->events, SOURCE_TOOL))
		TRY(tool_source_new(&opened->table, &opened->options, &opened->workload,
				    &opened->sources[SOURCE_TOOL]));
	TRY(table_settle(&opened->table));
	TRY(table_check_permitted(&opened->table));
	*session = TAKE(opened);
	return NULL;
}

struct tally_error *session_enable(struct session *session, bool enable)
{
	if (enable == session->watch.running)
		return NULL;
	stopwatch_read(&session->watch, &session->table);
	for (size_t i = 0; i < COUNT_OF(session->sources); i++)
		if (session->sources[i])
			TRY(session->sources[i]->ops->enable(session->sources[i], enable));
	session->watch.running = enable;
	return NULL;
}

struct tally_error *session_begin(struct session *session)
{
	TRY(session_enable(session, !session->options.start_disabled));
	stopwatch_start(&session->watch);
	if (!session->options.argv)
		return NULL;
	TRY(workload_release(&session->workload));
	if (counts_command(session))
		mark_if_unobservable(session); /* only now, so that the exec need not wait for it */

	/* A followed command stops as it exits, even if its exec has failed. */
	struct tally_error *error =
		workload_exec_error(&session->workload, session->options.argv[0]);
	bool ended;

	if (error)
		error_discard(session_tend(session, true, &ended));
	return error;
}

uint64_t session_start_time(const struct session *session)
{
	return session->watch.last_read - session->table.elapsed_ns;
}

struct tally_error *session_tend(struct session *session, bool block, bool *ended)
{
	if (session->follower.kernel)
		TRY(follower_tend(&session->follower, block, session->watch.running));
	else
		workload_reap(&session->workload, block);
	*ended = session->options.argv && !session->workload.pid;
	return NULL;
}

bool session_tasks_ended(const struct session *session)
{
	for (size_t i = 0; i < session->options.task_count; i++)
		if (task_is_alive(session->options.tasks[i], session->options.whole_processes))
			return false;
	return session->options.task_count > 0;
}

/* The counters of a CPU that has gone offline stay off, even if it comes back. */
static struct tally_error *mark_offline_cpus(struct count_table *table)
{
	AUTO_ARRAY cpuset online = { 0 };

	TRY(machine_read_online_cpus(table->events->machine, &online));
	for (size_t place = 0; place < table->places.count; place++) {
		if (cpuset_has(&online, table->places.items[place].cpu))
			continue;
		for (size_t i = 0; i < table->outcomes.count; i++)
			if (table_cell(table, place, i)->state == CELL_COUNTING &&
			    table->events->events.items[i].source == SOURCE_KERNEL)
				table_cell(table, place, i)->state = CELL_OFFLINE;
	}
	return NULL;
}

struct tally_error *session_read(struct session *session)
{
	stopwatch_read(&session->watch, &session->table);
	for (size_t i = 0; i < COUNT_OF(session->sources); i++)
		if (session->sources[i])
			TRY(session->sources[i]->ops->read(session->sources[i]));
	array_for_each(task, &session->follower.tasks)
		task_read_comm(task->tid, session->table.places.items[task->place].comm);
	return session->options.cpus ? mark_offline_cpus(&session->table) : NULL;
}

const struct count_table *session_table(const struct session *session)
{
	return &session->table;
}

const struct workload *session_workload(const struct session *session)
{
	return &session->workload;
}

void session_close(struct session *session)
{
	if (!session)
		return;
	follower_stop(&session->follower);
	workload_destroy(&session->workload);
	for (size_t i = 0; i < COUNT_OF(session->sources); i++)
		source_close(session->sources[i]);
	table_release(&session->table);
	free(session);
}
