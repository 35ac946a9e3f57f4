/* Snapshots from the CPU's own branch record. */
#include <errno.h>

#include "branches/run.h"
#include "kernel/bpf/snapshotter.h"
#include "kernel/lbr.h"
#include "profile/order.h"
#include "sample/branch_trim.h"
#include "sample/synthesize.h"
#include "symbol/branch_kind.h"

enum {
	SITE_LIMIT = 64
};

/* One function of one trigger. Its index is the tag of its snapshots. */
struct site {
	struct trigger *trigger;
	char *path; /* NULL in the kernel */
	const struct symbol *function;
};

struct watch {
	struct branches_run *run;
	ARRAY(struct site) sites;
	struct lbr lbr;
	struct snapshotter *snapshotter;
	struct order order;
};

static void watch_free(struct watch *watch)
{
	order_free(&watch->order);
	snapshotter_close(watch->snapshotter);
	lbr_stop(&watch->lbr);
	array_for_each(site, &watch->sites)
		free(site->path);
	array_free(&watch->sites);
}

static struct tally_error *add_site(void *context, struct trigger *trigger, const char *path,
				    const struct symbol *function)
{
	struct watch *watch = context;

	if (watch->sites.count == SITE_LIMIT)
		return error_with_remedy(
			error_input("more than %d functions are triggers", SITE_LIMIT),
			"a mangled name picks out one overload");
	TRY(array_push(&watch->sites, (struct site){ trigger, NULL, function }));
	if (path && !(array_last(&watch->sites)->path = strdup(path)))
		return error_no_memory();
	return NULL;
}

static struct tally_error *attach(struct watch *watch)
{
	for (uint32_t tag = 0; tag < watch->sites.count; tag++) {
		const struct site *site = &watch->sites.items[tag];
		struct snapshot_trigger trigger = {
			.kernel_function = site->path ? NULL : site->function->raw_name,
			.path = site->path,
			.offset = site->function->start,
			.at_return = site->trigger->at_return,
			.tag = tag,
		};
		struct tally_error *error = snapshotter_add_trigger(watch->snapshotter, &trigger);

		if (error)
			return error_with_context(error, "cannot watch '%s'", site->trigger->text);
	}
	return watch->run->on_crash ? snapshotter_watch_crashes(watch->snapshotter) : NULL;
}

/* `ip` is where a uprobe fired, which at entry is the function's address in that process. */
static struct trim_site trim_site_of(const struct site *site, uint64_t ip)
{
	if (!site || (site->path && site->trigger->at_return))
		return (struct trim_site){ TRIM_AT_USER_EVENT };

	uint64_t start = site->path ? ip : site->function->start;

	return (struct trim_site){ site->trigger->at_return ? TRIM_AT_KERNEL_RETURN : TRIM_AT_ENTRY,
				   start, start + (site->function->end - site->function->start) };
}

/* The kernel generates the tracer's trampolines and programs, so kallsyms had none of them. */
static bool is_tracer_code(const struct place *place, uint64_t address)
{
	if (is_kernel_address(address))
		return !place->symbol || is_tracer_function(place->symbol->name);
	return !strcmp(place_dso_path(place), "[uprobes]");
}

/* Fills in what the hardware does not say of a branch. */
static struct tally_error *inspect(struct tracker *tracker, const struct thread *thread,
				   struct branch_entry *branch, bool *from_tracer)
{
	const struct place *place;

	TRY(tracker_resolve(tracker, thread, PERF_RECORD_MISC_CPUMODE_UNKNOWN, branch->from,
			    &place));
	*from_tracer = is_tracer_code(place, branch->from);
	if (branch->type == PERF_BR_UNKNOWN && place->dso && place->dso->image)
		branch->type = image_branch_kind_at(place->dso->image, place->position);
	return NULL;
}

static struct tally_error *trim(struct tracker *tracker, const struct site *site,
				const struct record *record, struct hardware_snapshot *taken,
				size_t *wasted)
{
	struct trim_site where = trim_site_of(site, record->sample.ip);
	bool from_tracer[HARDWARE_DEPTH_LIMIT];
	struct thread *thread;

	TRY(tracker_thread(tracker, record->pid, record->tid, &thread));
	for (size_t i = 0; i < taken->count; i++)
		TRY(inspect(tracker, thread, &taken->branches[i], &from_tracer[i]));
	*wasted = branches_wasted(&where, taken->branches, from_tracer, taken->count);
	/* A return probe diverts the function's return; the sample has where it was going. */
	if (site && site->path && site->trigger->at_return && *wasted < taken->count)
		taken->branches[*wasted].to = record->sample.ip;
	return NULL;
}

static struct tally_error *take_sample(struct watch *watch, const struct record *record)
{
	struct hardware_snapshot taken;
	struct branch_snapshot snapshot = { 0 };

	TRY(hardware_snapshot_decode(record->sample.raw, &taken));
	if (!taken.signal && taken.tag >= watch->sites.count)
		return error_system(EPROTO, "a snapshot is malformed");

	const struct site *site = taken.signal ? NULL : &watch->sites.items[taken.tag];
	struct occasion occasion = { record->pid, record->tid, taken.signal,
				     site ? site->trigger : NULL };

	TRY(trim(watch->run->tracker, site, record, &taken, &snapshot.wasted));
	snapshot.branches = taken.branches + snapshot.wasted;
	snapshot.count = taken.count - snapshot.wasted;
	return branches_print(watch->run, occasion, &snapshot);
}

static struct tally_error *decode(struct cursor bytes, struct record *record)
{
	if (!record_decode(snapshotter_attr(), bytes, record))
		return error_system(EPROTO, "a record from the kernel is malformed");
	return NULL;
}

static struct tally_error *enqueue(void *context, const struct perf_event_header *header)
{
	struct cursor bytes = cursor_over(header, header->size, BYTE_ORDER == BIG_ENDIAN);
	struct watch *watch = context;
	struct record record;

	TRY(decode(bytes, &record));
	return order_push(&watch->order, record.time, NULL, bytes.at, bytes.left);
}

static struct tally_error *take_ordered_records(struct watch *watch)
{
	for (const struct queued_record *next; (next = order_pop(&watch->order));) {
		struct record record;

		TRY(decode(cursor_over(next->bytes, next->size, BYTE_ORDER == BIG_ENDIAN),
			   &record));
		if (record.type == PERF_RECORD_SAMPLE)
			TRY(take_sample(watch, &record));
		else if (record.type == PERF_RECORD_LOST)
			watch->run->lost += record.lost;
		else
			TRY(tracker_feed(watch->run->tracker, &record));
	}
	return NULL;
}

static struct tally_error *collect(struct watch *watch)
{
	while (branches_goes_on(watch->run)) {
		TRY(snapshotter_drain(watch->snapshotter, DRAIN_INTERVAL_MS, enqueue, watch));
		order_end_round(&watch->order);
		TRY(take_ordered_records(watch));
		if (branches_has_enough(watch->run))
			snapshotter_remove_triggers(watch->snapshotter);
	}
	TRY(snapshotter_drain(watch->snapshotter, 0, enqueue, watch));
	order_finish(&watch->order);
	return take_ordered_records(watch);
}

struct tally_error *watch_on_hardware(struct branches_run *run)
{
	CLEANUP(watch_free) struct watch watch = { .run = run };

	/*
	 * A uprobe or a signal takes more branches through the kernel than the record holds. With
	 * only user space recorded, it wastes next to none.
	 */
	TRY(lbr_start(&watch.lbr, run->machine, run->in_kernel));
	run->has_lbr = true;
	TRY(branches_find_sites(run, add_site, &watch));
	TRY(branches_check_found(run));
	if (run->argv[0])
		TRY(workload_fork(&run->workload, &(struct workload_options){ .argv = run->argv }));
	TRY(snapshotter_open(run->every_process ? 0 : run->workload.pid, &watch.snapshotter));
	TRY(snapshotter_check(watch.snapshotter));
	if (run->every_process)
		TRY(synthesize_all_processes(
			&(struct synthesizer){ snapshotter_attr(), 0, enqueue, &watch }));
	TRY(attach(&watch));
	TRY(branches_start(run));
	return collect(&watch);
}
