#include "profile/track/tracker.h"

#include "profile/track/index.h"
#include "profile/track/jit.h"
#include "symbol/file/process_files.h"

enum {
	CACHE_BITS = 13,
	POINTS_PER_BLOCK = 512,
	BATCH_SIZE = 32,
	HUGE_PAGE_SIZE = 2 << 20,
};

struct cached_point {
	uint64_t address, context;
	const struct code_point *point;
};

struct tracker {
	struct dso_table dsos;
	struct thread_table threads;
	struct tracked_process kernel;
	struct dso *kernel_dso;
	bool wants_inlines;
	struct index point_index;
	ARRAY(struct code_point *) point_blocks;
	struct arena arena;
	struct cached_point cache[1 << CACHE_BITS]; /* keyed by versions, so never flushed */
};

struct tally_error *tracker_thread(struct tracker *tracker, int32_t pid, int32_t tid,
				   struct tracked_thread **thread)
{
	return threads_find(&tracker->threads, pid, tid, thread);
}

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

static struct tally_error *name_point(struct tracker *tracker, struct code_point *point)
{
	if (!point->dso)
		return NULL;

	struct dso *dso = tracker->dsos.dsos.items[point->dso->number];

	if (dso->kind == DSO_KSYMBOL)
		point->symbol = &dso->function;
	TRY(dso_open(&tracker->dsos, dso));
	if (dso->image)
		TRY(image_symbol_at(dso->image, point->position, &point->symbol));
	if (point->symbol && dso->kind == DSO_FILE && !dso->build_id.size && !dso->stamp.kind)
		dso->gave_unverified_names = true;
	return NULL;
}

/* The kernel has code outside its recorded map: init text, thunks, modules loaded later. */
static struct tally_error *locate_stray_kernel_code(struct tracker *tracker,
						    struct code_point *point)
{
	struct code_point named = *point;

	named.dso = tracker->kernel_dso;
	TRY(name_point(tracker, &named));
	if (named.symbol)
		*point = named;
	return NULL;
}

/* A 64-bit kernel has the upper half. Others are known by their map, if that has real bounds. */
static bool is_kernel_address(const struct tracker *tracker, uint64_t address)
{
	const struct mapping *mapping = space_find(&tracker->kernel.space, address);

	if (address > INT64_MAX || !mapping)
		return address > INT64_MAX;
	return mapping->start && (address <= UINT32_MAX || mapping->end <= INT64_MAX);
}

static const struct mapping *find_in_process(const struct tracked_process *process,
					     uint64_t address)
{
	const struct mapping *mapping = space_find(&process->space, address);

	if (!process->jit_space.root || (mapping && !dso_is_absolute(mapping->dso)))
		return mapping;
	return space_find(&process->jit_space, address) ?: mapping;
}

struct tally_error *tracker_place(struct tracker *tracker, const struct tracked_thread *thread,
				  unsigned mode, uint64_t address, struct code_point *point)
{
	static const char levels[PERF_RECORD_MISC_CPUMODE_MASK + 1] = ".k.HguHH";
	bool any = mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN;
	const struct mapping *mapping = NULL;
	struct mapping listed;

	if (any || mode == PERF_RECORD_MISC_USER) {
		mapping = find_in_process(thread->process, address);
		if (jit_may_be_listed(thread, mapping))
			TRY(jit_find_listed(&tracker->dsos, thread, address, &mapping, &listed));
	}
	if (any && !mapping && is_kernel_address(tracker, address))
		mode = PERF_RECORD_MISC_KERNEL;
	if (mode == PERF_RECORD_MISC_KERNEL)
		mapping = space_find(&tracker->kernel.space, address);
	*point = (struct code_point){ .position = address, .level = levels[mode] };
	if (!mapping)
		return point->level == 'k' ? locate_stray_kernel_code(tracker, point) : NULL;
	point->position = address - mapping->start + mapping->position;
	point->dso = mapping->dso;
	return NULL;
}

struct tally_error *tracker_locate(struct tracker *tracker, const struct tracked_thread *thread,
				   unsigned mode, uint64_t address, struct code_point *point)
{
	TRY(tracker_place(tracker, thread, mode, address, point));
	return name_point(tracker, point);
}

struct tally_error *tracker_name_all(struct tracker *tracker, struct code_point *points,
				     size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (points[i].dso && points[i].dso->image)
			image_prefetch(points[i].dso->image, points[i].position);
	for (size_t i = 0; i < count; i++)
		TRY(name_point(tracker, &points[i]));
	return NULL;
}

static struct code_point *point_numbered(const struct tracker *tracker, uint32_t number)
{
	return &tracker->point_blocks.items[number / POINTS_PER_BLOCK][number % POINTS_PER_BLOCK];
}

static struct tally_error *add_point(struct tracker *tracker, const struct index_search *search,
				     struct code_point point, struct code_point **kept)
{
	point.number = (uint32_t)tracker->point_index.count;
	if (!point.symbol)
		TRY(name_point(tracker, &point));
	if (!(point.number % POINTS_PER_BLOCK)) {
		struct code_point *block =
			arena_alloc(&tracker->arena, POINTS_PER_BLOCK * sizeof(*block));

		TRY(block ? array_push(&tracker->point_blocks, block) : error_no_memory());
	}
	index_add(search, point.number);
	*kept = point_numbered(tracker, point.number);
	**kept = point;
	return NULL;
}

static uint64_t hash_point(const struct code_point *point)
{
	return index_mix(index_mix(point->inline_depth, point->position), (uintptr_t)point->dso);
}

/* Sets `kept` to the one copy of `point`, which is given its name only if it is new. */
static struct tally_error *keep_point(struct tracker *tracker, struct code_point point,
				      struct code_point **kept)
{
	struct index_search search;

	TRY(index_search(&tracker->point_index, hash_point(&point), &search));
	for (uint32_t number; index_next(&search, &number);) {
		struct code_point *known = *kept = point_numbered(tracker, number);

		if (known->position == point.position && known->dso == point.dso &&
		    known->level == point.level && known->inline_depth == point.inline_depth)
			return NULL;
	}
	return add_point(tracker, &search, point, kept);
}

struct tally_error *tracker_keep(struct tracker *tracker, struct code_point placed,
				 const struct code_point **point)
{
	struct code_point *kept;

	TRY(keep_point(tracker, placed, &kept));
	*point = kept;
	return NULL;
}

struct tally_error *tracker_resolve_in_dso(struct tracker *tracker, const struct dso *dso,
					   uint64_t position, const struct code_point **point)
{
	return tracker_keep(tracker, (struct code_point){ dso, position, .level = '.' }, point);
}

struct tally_error *tracker_resolve_in_file(struct tracker *tracker, const char *path,
					    uint64_t offset, const struct code_point **point)
{
	struct dso *dso;

	TRY(dso_of_map(&tracker->dsos, &(struct record_mmap){ .path = path }, false, &dso));
	return tracker_resolve_in_dso(tracker, dso, offset, point);
}

struct tally_error *tracker_inlined(struct tracker *tracker, const struct code_point *host,
				    size_t depth, const struct code_point **point)
{
	const struct symbol *functions = NULL;
	struct code_point inlined = *host, *kept;
	size_t count = 0;

	*point = NULL;
	if (host->symbol && host->dso->kind == DSO_FILE)
		TRY(image_inlines_at(host->dso->image, host->position, &functions, &count));
	if (depth >= MIN(count, UINT16_MAX))
		return NULL;
	inlined.inline_depth = (uint16_t)(depth + 1);
	TRY(keep_point(tracker, inlined, &kept));
	if (!kept->is_inlined) {
		struct symbol *symbol = arena_alloc(&tracker->arena, sizeof(*symbol));

		if (!symbol)
			return error_no_memory();
		*symbol = functions[depth];
		symbol->start = host->symbol->start;
		symbol->end = host->symbol->end;
		symbol->number = host->symbol->number;
		kept->symbol = symbol;
		kept->is_inlined = true;
	}
	*point = kept;
	return NULL;
}

/* What the meaning of an address depends on. Every process shares the entries for the kernel. */
static uint64_t context_of(const struct tracker *tracker, const struct tracked_thread *thread,
			   unsigned mode)
{
	uint64_t version = mode == PERF_RECORD_MISC_KERNEL ? 0 : thread->process->version;

	return (version << 3 | mode) + (tracker->kernel.version << 35);
}

static struct cached_point *cache_entry(struct tracker *tracker, uint64_t context, uint64_t address)
{
	uint64_t hash = (address ^ context << 20) * UINT64_C(0x9e3779b97f4a7c15);

	return &tracker->cache[hash >> (64 - CACHE_BITS)];
}

static bool holds(const struct cached_point *cached, uint64_t context, uint64_t address)
{
	return (cached->address == address) & (cached->context == context) &
	       (cached->point != NULL);
}

struct tally_error *tracker_resolve(struct tracker *tracker, const struct tracked_thread *thread,
				    unsigned mode, uint64_t address,
				    const struct code_point **point)
{
	uint64_t context = context_of(tracker, thread, mode);
	struct cached_point *cached = cache_entry(tracker, context, address);

	if (!holds(cached, context, address)) {
		struct code_point found, *kept;

		TRY(tracker_place(tracker, thread, mode, address, &found));
		TRY(keep_point(tracker, found, &kept));
		*cached = (struct cached_point){ address, context, kept };
	}
	*point = cached->point;
	return NULL;
}

/* Time goes in waiting for memory, so each step is taken for all addresses before the next. */
static struct tally_error *resolve_batch(struct tracker *tracker,
					 const struct tracked_thread *thread, unsigned mode,
					 const uint64_t *addresses, size_t count,
					 const struct code_point **points)
{
	uint64_t context = context_of(tracker, thread, mode);
	struct code_point places[BATCH_SIZE], *kept;
	size_t missing[BATCH_SIZE], misses = 0;

	for (size_t i = 0; i < count; i++) {
		const struct cached_point *cached = cache_entry(tracker, context, addresses[i]);

		points[i] = cached->point;
		__builtin_prefetch(points[i]);
		missing[misses] = i;
		misses += !holds(cached, context, addresses[i]);
	}
	for (size_t i = 0; i < misses; i++) {
		TRY(tracker_place(tracker, thread, mode, addresses[missing[i]], &places[i]));
		index_prefetch(&tracker->point_index, hash_point(&places[i]));
	}
	for (size_t i = 0; i < misses; i++) {
		uint64_t address = addresses[missing[i]];

		TRY(keep_point(tracker, places[i], &kept));
		*cache_entry(tracker, context, address) =
			(struct cached_point){ address, context, kept };
		points[missing[i]] = kept;
	}
	return NULL;
}

struct tally_error *tracker_resolve_all(struct tracker *tracker,
					const struct tracked_thread *thread, unsigned mode,
					struct words addresses, const struct code_point **points)
{
	for (size_t done = 0; done < addresses.count; done += BATCH_SIZE) {
		size_t count = MIN(addresses.count - done, BATCH_SIZE);
		uint64_t batch[BATCH_SIZE];

		for (size_t i = 0; i < count; i++)
			batch[i] = words_at(&addresses, done + i);
		TRY(resolve_batch(tracker, thread, mode, batch, count, points + done));
	}
	return NULL;
}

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
		TRY(feed_mmap(made, &whole_kernel));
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
