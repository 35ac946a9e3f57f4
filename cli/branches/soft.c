/* Snapshots from the software PMU's ring. */
#include <errno.h>

#include "branches/run.h"
#include "common/message.h"
#include "soft/snapshots.h"

enum {
	MAPS_EVENT_ID = 1
};

DEFINE_CLEANUP(soft_pmu_close, struct soft_pmu *)

/* It takes no samples: its records say which thread is which, and what is mapped where. */
static const struct perf_event_attr maps_event = {
	.size = sizeof(maps_event),
	.config = SOFT_INSTRUCTIONS,
	.mmap = 1,
	.mmap2 = 1,
	.comm = 1,
	.task = 1,
};

static struct tally_error *find_triggers(void *context, const char *path,
					 struct soft_trigger *found, size_t *count)
{
	struct branches_run *run = context;
	AUTO_ARRAY symbol_list functions = { 0 };

	*count = 0;
	for (uint32_t tag = 0; tag < run->triggers.count; tag++) {
		struct trigger *trigger = &run->triggers.items[tag];

		TRY(trigger_find(trigger, run->symbolizer, path, &functions));
		if (functions.count > SOFT_TRIGGER_LIMIT - *count)
			return error_with_remedy(
				error_input("more than %d functions of '%s' are triggers",
					    SOFT_TRIGGER_LIMIT, path),
				"a mangled name picks out one overload");
		array_for_each(function, &functions)
			found[(*count)++] = (struct soft_trigger){
				.offset = (*function)->start,
				.size = (*function)->end - (*function)->start,
				.tag = tag,
				.at_return = trigger->at_return,
			};
	}
	return NULL;
}

static struct tally_error *take_snapshot(void *context, const struct soft_snapshot *taken)
{
	struct branches_run *run = context;
	struct occasion occasion = { taken->pid, taken->tid, taken->signal };
	AUTO_ARRAY ARRAY(struct branch_entry) branches = { 0 };

	if (!taken->signal) {
		/* The command shares the memory that this came through, and may have damaged it. */
		if (taken->tag >= run->triggers.count)
			return error_system(EPROTO, "a snapshot is malformed");
		occasion.trigger = &run->triggers.items[taken->tag];
	}
	for (const struct perf_branch_entry *at = taken->branches;
	     at < taken->branches + taken->count; at++)
		TRY(array_push(&branches,
			       (struct branch_entry){ at->from, at->to, .type = at->type }));
	return branches_print(
		run, occasion,
		&(struct branch_snapshot){ .is_emulated = true,
					   .fault_address = taken->signal ? &taken->ip : NULL,
					   .count = branches.count,
					   .branches = branches.items });
}

static struct tally_error *take_record(void *context, uint64_t id,
				       const struct perf_event_header *header)
{
	struct branches_run *run = context;
	struct record record;

	(void)id;
	if (!record_decode(&maps_event, cursor_over(header, header->size, false), &record))
		return error_system(EPROTO, "a record of the software PMU is malformed");
	if (record.type == PERF_RECORD_LOST)
		run->lost += record.lost;
	return tracker_feed(run->tracker, &record);
}

/*
 * Only the end of the run shows that no library or child had a function, unless its file was named.
 * Someone who is watching should not have to wait that long to hear of a typo.
 */
static struct tally_error *look_ahead(struct branches_run *run)
{
	bool is_watched = isatty(STDERR_FILENO), names_file = false;

	array_for_each(trigger, &run->triggers)
		names_file |= trigger->path != NULL;
	if (is_watched || names_file)
		TRY(branches_find_sites(run, NULL, NULL));
	array_for_each(trigger, &run->triggers) {
		if (trigger->path)
			TRY(trigger_check_found(trigger));
		else if (is_watched && !trigger->search.found)
			note("'%s' does not start with a function '%s'; watching what it loads and "
			     "runs",
			     run->argv[0], trigger->function);
	}
	return NULL;
}

struct tally_error *watch_on_soft_pmu(struct branches_run *run)
{
	CLEANUP(soft_pmu_close_p) struct soft_pmu *pmu = NULL;
	struct soft_snapshot_options options = {
		.depth = (unsigned)run->depth,
		.limit = run->limit,
		.on_crash = run->on_crash,
		.find_triggers = run->triggers.count ? find_triggers : NULL,
		.take = take_snapshot,
		.context = run,
	};

	TRY(look_ahead(run));
	TRY(soft_pmu_open(&(struct soft_options){ .aslr = run->keeps_aslr }, &pmu));
	TRY(soft_pmu_add_event(pmu, &maps_event, MAPS_EVENT_ID, 0));
	TRY(soft_pmu_take_snapshots(pmu, &options));
	TRY(workload_fork(&run->workload,
			  &(struct workload_options){ run->argv, soft_pmu_exec, pmu }));
	TRY(branches_start(run));
	while (branches_goes_on(run)) {
		soft_pmu_wait(pmu, DRAIN_INTERVAL_MS);
		TRY(soft_pmu_drain(pmu, take_record, run));
	}
	TRY(soft_pmu_drain(pmu, take_record, run));

	const char *unwatched = soft_pmu_partial_reason(pmu);

	if (unwatched)
		note("part of the command was not watched: %s", unwatched);
	return branches_check_found(run);
}
