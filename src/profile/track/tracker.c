#include "profile/track/tracker_state.h"

struct tally_error *tracker_open(const struct tracker_options *options, struct tracker **tracker)
{
	const struct record whole_kernel = { .type = PERF_RECORD_MMAP,
					     .misc = PERF_RECORD_MISC_KERNEL,
					     .mmap.path = KERNEL_DSO_NAME };
	AUTO_TRACKER struct tracker *made = calloc(1, sizeof(*made));

	if (!made)
		return error_no_memory();
	made->dsos.symbolizer = options->symbolizer;
	made->wants_inlines = options->inlines;
	made->dsos.live = made->dsos.files_grow = options->live;
	made->dsos.kernel.kallsyms = options->kallsyms;
	if (options->live)
		TRY(tracker_feed(made, &whole_kernel));
	*tracker = TAKE(made);
	return NULL;
}

struct dso_table *tracker_dsos(struct tracker *tracker)
{
	return &tracker->dsos;
}

bool tracker_wants_inlines(const struct tracker *tracker)
{
	return tracker->wants_inlines;
}

struct tally_error *tracker_thread(struct tracker *tracker, int32_t pid, int32_t tid,
				   struct tracked_thread **thread)
{
	return threads_find(&tracker->threads, pid, tid, thread);
}

void tracker_close(struct tracker *tracker)
{
	if (!tracker)
		return;
	space_free(&tracker->kernel.space);
	threads_free(&tracker->threads);
	dso_table_free(&tracker->dsos);
	index_free(&tracker->point_index);
	array_free(&tracker->point_blocks);
	arena_free(&tracker->arena);
	free(tracker);
}
