/* What records say of threads and their mappings. */
#include "profile/track/jit.h"
#include "profile/track/tracker_state.h"
#include "symbol/file/process_files.h"

enum {
	HUGE_PAGE_SIZE = 2 << 20
};

static struct tally_error *map_in_kernel(struct tracker *tracker, struct mapping mapping)
{
	if (mapping.dso)
		mapping.dso->base = mapping.start;
	return process_map(&tracker->threads, &tracker->kernel, mapping);
}

/*
 * Since Linux 6.4 a module's code and data lie apart, but /proc/modules gives the start of its code
 * with the size of them all. So its code ends, at the latest, where anything else begins.
 */
static struct tally_error *map_module(struct tracker *tracker, struct mapping module)
{
	const struct space *space = &tracker->kernel.space;
	const struct mapping *next = space_above(space, module.start);
	const struct mapping *before = space_find(space, module.start);

	while (next && next->start < module.end && next->start != next->dso->base)
		next = space_above(space, next->start); /* that was the far part of something cut */
	if (next)
		module.end = MIN(module.end, next->start);
	if (before && before->dso->kind == DSO_MODULE)
		TRY(map_in_kernel(tracker, (struct mapping){ module.start, before->end }));
	return map_in_kernel(tracker, module);
}

static uint64_t range_end(uint64_t start, uint64_t length)
{
	return start + MIN(length, UINT64_MAX - start);
}

/*
 * Servers copy their code to huge pages, anonymous or of a deleted file, and map those over it. No
 * record tells of an unmapping, so a library may instead be gone; it is taken to be there if whole
 * huge pages lie within it.
 */
static void spare_remapped_code(const struct tracked_process *process, struct mapping *memory)
{
	const struct mapping *under = space_find(&process->space, memory->start);

	if (!under || under->dso->kind != DSO_FILE)
		return;
	if (under->dso != process->program) {
		if ((memory->start | memory->end) % HUGE_PAGE_SIZE || memory->end > under->end)
			return;
		under->dso->may_be_unloaded = true;
	}
	memory->position += under->end - memory->start;
	memory->start = under->end;
}

static struct tally_error *map_in_process(struct tracker *tracker, struct tracked_process *process,
					  const struct record *record, struct mapping mapping)
{
	if (mapping.dso->kind == DSO_JITDUMP)
		return jit_begin(&tracker->dsos, process, mapping.dso, record->time);
	process->has_generated_code |= mapping.dso->kind == DSO_JIT;
	if (mapping.dso->kind == DSO_JIT ||
	    (mapping.dso->may_be_generated && path_is_unlinked(mapping.dso->path)))
		spare_remapped_code(process, &mapping);
	if (mapping.dso->kind == DSO_FILE && !process->program)
		process->program = mapping.dso;
	return process_map(&tracker->threads, process, mapping);
}

struct tally_error *tracker_advance(struct tracker *tracker, const struct tracked_thread *thread,
				    const struct perf_event_attr *attr, uint64_t time)
{
	return jit_advance(&tracker->dsos, &tracker->threads, thread->process, attr, time);
}

static struct tally_error *feed_mmap(struct tracker *tracker, const struct record *record)
{
	const struct record_mmap *map = &record->mmap;
	struct mapping mapping = { map->start, range_end(map->start, map->length), map->start };
	bool in_kernel = record_mode(record) == PERF_RECORD_MISC_KERNEL;
	struct tracked_thread *thread;

	if (record_mode(record) == PERF_RECORD_MISC_GUEST_KERNEL)
		return NULL;
	TRY(dso_of_map(&tracker->dsos, map, in_kernel, &mapping.dso));
	if (mapping.dso->kind == DSO_KERNEL) {
		tracker->kernel_dso = mapping.dso;
		/* Who may not see the kernel's addresses records its map as empty. */
		if (!map->start && !map->length)
			mapping.end = UINT64_MAX;
	}
	if (mapping.dso->kind == DSO_MODULE)
		return map_module(tracker, mapping);
	if (in_kernel)
		return map_in_kernel(tracker, mapping);
	if (!dso_is_absolute(mapping.dso))
		mapping.position = mapping.dso->kind == DSO_VDSO ? 0 : map->file_offset;
	TRY(tracker_thread(tracker, map->pid, map->tid, &thread));
	return map_in_process(tracker, thread->process, record, mapping);
}

static struct tally_error *feed_ksymbol(struct tracker *tracker,
					const struct record_ksymbol *ksymbol)
{
	struct mapping mapping = { ksymbol->start, range_end(ksymbol->start, ksymbol->length),
				   ksymbol->start };

	if (!ksymbol->removed)
		TRY(dso_of_ksymbol(&tracker->dsos, ksymbol, &mapping.dso));
	return map_in_kernel(tracker, mapping);
}

/* An exec drops no maps: the kernel samples the old program's stack after it. */
struct tally_error *tracker_feed(struct tracker *tracker, const struct record *record)
{
	switch (record->type) {
	case PERF_RECORD_COMM:
		return threads_rename(&tracker->threads, record);
	case PERF_RECORD_FORK:
		return threads_fork(&tracker->threads, record);
	case PERF_RECORD_EXIT:
		return threads_exit(&tracker->threads, &record->task);
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return feed_mmap(tracker, record);
	case PERF_RECORD_KSYMBOL:
		return feed_ksymbol(tracker, &record->ksymbol);
	default:
		return NULL;
	}
}
