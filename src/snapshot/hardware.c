/* Snapshots from the CPU's own branch record. */
#include <errno.h>

#include "kernel/bpf/snapshotter.h"
#include "kernel/lbr.h"
#include "sample/synthesize.h"
#include "snapshot/branch_trim.h"
#include "snapshot/run.h"
#include "symbol/code/branch_kind.h"

enum {
	SITE_LIMIT = 64
};

/* One function of one trigger. Its index is the tag of its snapshots. */
struct trigger_site {
	struct trigger *trigger;
	char *path; /* NULL in the kernel */
	const struct symbol *function;
};

struct watch {
	struct capture *capture;
	ARRAY(struct trigger_site) sites;
	struct lbr lbr;
	struct snapshotter *snapshotter;
};

static void watch_free(struct watch *watch)
{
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
	TRY(array_push(&watch->sites, (struct trigger_site){ trigger, NULL, function }));
	if (path && !(array_last(&watch->sites)->path = strdup(path)))
		return error_no_memory();
	return NULL;
}

static struct tally_error *attach(struct watch *watch)
{
	for (uint32_t tag = 0; tag < watch->sites.count; tag++) {
		const struct trigger_site *site = &watch->sites.items[tag];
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
	return watch->capture->options.on_crash ? snapshotter_watch_crashes(watch->snapshotter)
						: NULL;
}

/* `ip` is where a uprobe fired, which at entry is the function's address in that process. */
static struct trim_site trim_site_of(const struct trigger_site *site, uint64_t ip)
{
	if (!site || (site->path && site->trigger->at_return))
		return (struct trim_site){ TRIM_AT_USER_EVENT };

	uint64_t start = site->path ? ip : site->function->start;

	return (struct trim_site){ site->trigger->at_return ? TRIM_AT_KERNEL_RETURN : TRIM_AT_ENTRY,
				   start, start + (site->function->end - site->function->start) };
}

/* The kernel generates the tracer's trampolines and programs, so kallsyms had none of them. */
static bool is_tracer_code(const struct code_point *place, uint64_t address)
{
	if (is_kernel_address(address))
		return !place->symbol || is_tracer_function(place->symbol->name);
	return !strcmp(point_dso_path(place), "[uprobes]");
}

/* Fills in what the hardware does not say of a branch. */
static struct tally_error *inspect(struct tracker *tracker, const struct tracked_thread *thread,
				   struct branch_entry *branch, bool *from_tracer)
{
	const struct code_point *place;

	TRY(tracker_resolve(tracker, thread, PERF_RECORD_MISC_CPUMODE_UNKNOWN, branch->from,
			    &place));
	*from_tracer = is_tracer_code(place, branch->from);
	if (branch->type == PERF_BR_UNKNOWN && place->dso && place->dso->image)
		branch->type = image_branch_kind_at(place->dso->image, place->position);
	return NULL;
}

static struct tally_error *find_landing(struct tracker *tracker,
					const struct tracked_thread *thread, uint64_t target,
					struct landing *landing)
{
	const struct code_point *place;

	TRY(tracker_resolve(tracker, thread, PERF_RECORD_MISC_CPUMODE_UNKNOWN, target, &place));
	*landing = (struct landing){
		.function_end = place->symbol ? target + (place->symbol->end - place->position) : 0,
		.in_tracer = !is_kernel_address(target) && is_tracer_code(place, target),
	};
	return NULL;
}

static struct tally_error *trim(struct tracker *tracker, const struct trigger_site *site,
				const struct feed_item *sample, struct hardware_snapshot *taken,
				size_t *wasted)
{
	struct trim_site where = trim_site_of(site, sample->record.sample.ip);
	bool from_tracer[HARDWARE_DEPTH_LIMIT];
	struct landing landings[HARDWARE_DEPTH_LIMIT];

	for (size_t i = 0; i < taken->count; i++) {
		TRY(inspect(tracker, sample->thread, &taken->branches[i], &from_tracer[i]));
		TRY(find_landing(tracker, sample->thread, taken->branches[i].to, &landings[i]));
	}
	*wasted = branches_wasted(&where, taken->branches, from_tracer, taken->count);
	taken->count = *wasted + branches_on_one_path(taken->branches + *wasted, landings + *wasted,
						      taken->count - *wasted);
	/* A return probe diverts the function's return; the sample has where it was going. */
	if (site && site->path && site->trigger->at_return && *wasted < taken->count)
		taken->branches[*wasted].to = sample->record.sample.ip;
	return NULL;
}

static struct tally_error *take_sample(struct watch *watch, const struct feed_item *sample)
{
	const struct record *record = &sample->record;
	struct hardware_snapshot taken;
	struct branch_snapshot snapshot = { 0 };

	TRY(hardware_snapshot_decode(record->sample.raw, &taken));
	if (!taken.signal && taken.tag >= watch->sites.count)
		return error_system(EPROTO, "a snapshot is malformed");

	const struct trigger_site *site = taken.signal ? NULL : &watch->sites.items[taken.tag];
	struct occasion occasion = { record->pid, record->tid, taken.signal,
				     site ? site->trigger : NULL };

	TRY(trim(watch->capture->feed.tracker, site, sample, &taken, &snapshot.wasted));
	snapshot.branches = taken.branches + snapshot.wasted;
	snapshot.count = taken.count - snapshot.wasted;
	snapshot.may_be_stale = taken.is_unchanged && snapshot.count;
	return capture_deliver(watch->capture, occasion, &snapshot);
}

static struct tally_error *push(void *feed, const struct perf_event_header *record)
{
	return feed_push(feed, 0, record);
}

static struct tally_error *take_samples(struct watch *watch)
{
	for (const struct feed_item *sample;;) {
		TRY(feed_next_sample(&watch->capture->feed, &sample));
		if (!sample)
			return NULL;
		TRY(take_sample(watch, sample));
	}
}

static struct tally_error *collect(struct watch *watch)
{
	struct capture *capture = watch->capture;

	while (capture_goes_on(capture)) {
		TRY(snapshotter_drain(watch->snapshotter, DRAIN_INTERVAL_MS, push, &capture->feed));
		feed_end_round(&capture->feed);
		TRY(take_samples(watch));
		if (capture_has_enough(capture))
			snapshotter_remove_triggers(watch->snapshotter);
	}
	TRY(snapshotter_drain(watch->snapshotter, 0, push, &capture->feed));
	capture->partial = workload_partial_reason(&capture->workload);
	feed_finish(&capture->feed);
	return take_samples(watch);
}

struct tally_error *capture_on_hardware(struct capture *capture)
{
	CLEANUP(watch_free) struct watch watch = { .capture = capture };

	/*
	 * A uprobe or a signal takes more branches through the kernel than the record holds. With
	 * only user space recorded, it wastes next to none.
	 */
	TRY(lbr_start(&watch.lbr, capture->machine, capture->in_kernel));
	capture->has_lbr = true;
	TRY(capture_find_sites(capture, add_site, &watch));
	TRY(capture_check_found(capture));
	if (capture->options.argv[0])
		TRY(workload_fork(&capture->workload,
				  &(struct workload_options){ .argv = capture->options.argv }));
	TRY(snapshotter_open(capture->options.every_process ? 0 : capture->workload.pid,
			     &watch.snapshotter));
	TRY(snapshotter_check(watch.snapshotter));
	TRY(attach(&watch));
	TRY(feed_add_event(&capture->feed, snapshotter_attr(), "snapshots"));
	if (capture->options.every_process)
		TRY(synthesize_all_processes(
			&(struct synthesizer){ snapshotter_attr(), 0, push, &capture->feed }));
	TRY(capture_start(capture));
	return collect(&watch);
}
