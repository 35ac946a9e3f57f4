/* libtally-recording: a feed from a file, behind the public API. */
#include <tally/recording.h>

#include "base/sized.h"
#include "profile/feed/feed.h"

struct kept_frame {
	struct tally_frame shown;
	const struct code_point *point;
};

struct tally_recording {
	struct feed feed;
	const struct feed_item *item; /* NULL unless there is a current sample */
	struct tally_recorded_sample sample;
	bool has_failed;

	ARRAY(const struct tally_frame *) stack;
	bool has_stack;
	ARRAY(struct tally_branch) branches;
	ARRAY(struct kept_frame *) frames; /* by the number of their points */
	struct arena arena;
};

DEFINE_CLEANUP(tally_recording_close, struct tally_recording *)

static struct tally_error *keep_path(struct tally_recording *recording, const char *path,
				     const char **kept)
{
	if (path && !(*kept = arena_strdup(&recording->arena, path)))
		return error_no_memory();
	return NULL;
}

struct tally_error *tally_recording_open(const char *path,
					 const struct tally_recording_options *options,
					 struct tally_recording **recording)
{
	const uint64_t known_flags = TALLY_RECORDING_KEEP_MANGLED | TALLY_RECORDING_NO_INLINES;
	struct tally_recording_options ours;

	*recording = NULL;
	TRY(sized_copy(&ours, sizeof(ours), options));
	if (ours.flags & ~known_flags)
		return error_with_remedy(
			error_unsupported("the options set a flag that libtally %s lacks",
					  TALLY_VERSION),
			"run with the release that the program was built for");
	if (!path)
		return error_input("no recording is named");

	CLEANUP(tally_recording_close_p)
	struct tally_recording *opened = calloc(1, sizeof(*opened));
	struct feed_options feed = { .keep_mangled = ours.flags & TALLY_RECORDING_KEEP_MANGLED,
				     .no_inlines = ours.flags & TALLY_RECORDING_NO_INLINES };

	if (!opened)
		return error_no_memory();
	TRY(keep_path(opened, ours.symfs, &feed.symfs));
	TRY(keep_path(opened, ours.kallsyms, &feed.kallsyms));
	TRY(feed_open_file(&opened->feed, &feed, path));
	*recording = TAKE(opened);
	return NULL;
}

struct tally_error *tally_recording_next(struct tally_recording *recording,
					 const struct tally_recorded_sample **sample)
{
	*sample = NULL;
	recording->has_stack = false;
	if (recording->has_failed)
		return error_input("'%s' cannot be read past an error",
				   perfdata_name(recording->feed.file));

	struct tally_error *error = feed_next_sample(&recording->feed, &recording->item);
	const struct feed_item *item = recording->item;

	recording->has_failed = error;
	if (!item)
		return error;
	recording->sample = (struct tally_recorded_sample){
		.event = item->event->name,
		.comm = item->thread->comm,
		.time = item->record.time,
		.period = item->record.sample.period,
		.ip = item->record.sample.ip,
		.address = item->record.sample.address,
		.pid = item->record.pid,
		.tid = item->record.tid,
		.cpu = item->record.cpu,
		.emulated = event_is_emulated(item->event),
		.modelled = recorded_event_is_modelled(item->event),
	};
	*sample = &recording->sample;
	return error;
}

static struct tally_error *check_has_sample(const struct tally_recording *recording)
{
	if (recording->item)
		return NULL;
	return error_with_remedy(error_input("there is no current sample"),
				 "tally_recording_next() must have given one");
}

static struct tally_error *show_point(struct tally_recording *recording,
				      const struct code_point *point,
				      const struct tally_frame **frame)
{
	if (point->number >= recording->frames.count)
		TRY(array_resize(&recording->frames, (size_t)point->number + 1));

	struct kept_frame **kept = &recording->frames.items[point->number];

	if (!*kept) {
		*kept = arena_alloc(&recording->arena, sizeof(**kept));
		if (!*kept)
			return error_no_memory();
		(*kept)->point = point;
		(*kept)->shown = (struct tally_frame){
			.function = point->symbol ? point->symbol->name : NULL,
			.object = point->dso ? point->dso->path : NULL,
			.position = point->position,
			.function_start = point->symbol ? point->symbol->start : 0,
			.in_kernel = point->level == 'k',
			.inlined = point->is_inlined,
		};
	}
	*frame = &(*kept)->shown;
	return NULL;
}

static struct tally_error *resolve_stack(struct tally_recording *recording)
{
	const struct code_point *own;
	const call_chain *chain;

	TRY(feed_chain(&recording->feed, &chain));
	TRY(array_resize(&recording->stack, MAX(chain->count, 1)));
	for (size_t i = 0; i < chain->count; i++)
		TRY(show_point(recording, chain->items[i], &recording->stack.items[i]));
	if (chain->count)
		return NULL;
	TRY(feed_point(&recording->feed, &own));
	return show_point(recording, own, recording->stack.items);
}

struct tally_error *tally_recording_stack(struct tally_recording *recording,
					  const struct tally_frame *const **frames, size_t *count)
{
	*frames = NULL;
	*count = 0;
	TRY(check_has_sample(recording));
	if (!recording->has_stack)
		TRY(resolve_stack(recording));
	recording->has_stack = true;
	*frames = recording->stack.items;
	*count = recording->stack.count;
	return NULL;
}

struct tally_error *tally_recording_branches(struct tally_recording *recording,
					     const struct tally_branch **branches, size_t *count)
{
	*branches = NULL;
	*count = recording->branches.count = 0;
	TRY(check_has_sample(recording));
	for (size_t i = 0; i < recording->item->record.sample.branch_count; i++) {
		struct branch_entry entry = sample_branch(&recording->item->record.sample, i);

		if (branch_was_taken(&entry))
			TRY(array_push(&recording->branches,
				       (struct tally_branch){ entry.from, entry.to, entry.cycles,
							      entry.type, entry.mispredicted,
							      entry.predicted }));
	}
	*branches = recording->branches.items;
	*count = recording->branches.count;
	return NULL;
}

struct tally_error *tally_recording_locate(struct tally_recording *recording, uint64_t address,
					   const struct tally_frame **frame)
{
	const struct code_point *point;

	*frame = NULL;
	TRY(check_has_sample(recording));
	TRY(tracker_resolve(recording->feed.tracker, recording->item->thread,
			    PERF_RECORD_MISC_CPUMODE_UNKNOWN, address, &point));
	return show_point(recording, point, frame);
}

struct tally_error *tally_recording_line(struct tally_recording *recording,
					 const struct tally_frame *frame, const char **file,
					 unsigned *line)
{
	const struct code_point *point = CONTAINER_OF(frame, const struct kept_frame, shown)->point;
	struct source_line found = { 0 };
	struct tally_error *error = NULL;

	if (point->dso && point->dso->image)
		error = image_line_at(point->dso->image, point->position, &found);
	*file = found.file;
	*line = found.line;
	return error ?: caveats_check(&recording->feed.caveats);
}

static enum tally_caveat_kind public_kind(enum caveat_kind kind)
{
	switch (kind) {
	case CAVEAT_EMULATED:
		return TALLY_CAVEAT_EMULATED;
	case CAVEAT_MODELLED:
		return TALLY_CAVEAT_MODELLED;
	case CAVEAT_USER_ONLY:
	case CAVEAT_FILTERED:
		return TALLY_CAVEAT_FILTERED;
	case CAVEAT_THROTTLED:
	case CAVEAT_PARTIAL:
	case CAVEAT_CUT_SHORT:
		return TALLY_CAVEAT_INCOMPLETE;
	case CAVEAT_LOST:
		return TALLY_CAVEAT_LOST;
	case CAVEAT_CHANGED_FILE:
		return TALLY_CAVEAT_CHANGED_FILE;
	case CAVEAT_NAMES:
		return TALLY_CAVEAT_NAMES;
	default:
		return TALLY_CAVEAT_OTHER;
	}
}

const char *tally_recording_caveat(const struct tally_recording *recording, size_t index,
				   enum tally_caveat_kind *kind)
{
	const struct caveats *caveats = &recording->feed.caveats;

	if (index >= caveats->list.count)
		return NULL;
	if (kind)
		*kind = public_kind(caveats->list.items[index].kind);
	return caveats->list.items[index].text;
}

uint64_t tally_recording_lost(const struct tally_recording *recording)
{
	return feed_lost(&recording->feed);
}

void tally_recording_close(struct tally_recording *recording)
{
	if (!recording)
		return;
	feed_close(&recording->feed);
	array_free(&recording->stack);
	array_free(&recording->branches);
	array_free(&recording->frames);
	arena_free(&recording->arena);
	free(recording);
}
