#include "profile/tracker.h"

enum {
	CACHE_BITS = 16
};

struct cached_place {
	uint64_t address, context;
	const struct place *place;
};

struct tracker {
	struct dso_table dsos;
	struct thread_table threads;
	struct process kernel;
	struct dso *kernel_dso;
	bool wants_inlines;
	struct intern place_keys;
	ARRAY(struct place *) places;
	struct arena arena;
	struct cached_place cache[1 << CACHE_BITS]; /* keyed by versions, so never flushed */
};

struct tally_error *tracker_thread(struct tracker *tracker, int32_t pid, int32_t tid,
				   struct thread **thread)
{
	return threads_find(&tracker->threads, pid, tid, thread);
}

static struct tally_error *map_in_kernel(struct tracker *tracker, struct mapping mapping)
{
	if (mapping.dso)
		mapping.dso->base = mapping.start;
	return process_map(&tracker->threads, &tracker->kernel, mapping);
}

static uint64_t range_end(uint64_t start, uint64_t length)
{
	return start + MIN(length, UINT64_MAX - start);
}

static struct tally_error *feed_mmap(struct tracker *tracker, const struct record *record)
{
	const struct record_mmap *map = &record->mmap;
	struct mapping mapping = { map->start, range_end(map->start, map->length), map->start };
	bool in_kernel = record_mode(record) == PERF_RECORD_MISC_KERNEL;
	struct thread *thread;

	if (record_mode(record) == PERF_RECORD_MISC_GUEST_KERNEL)
		return NULL;
	TRY(dso_of_map(&tracker->dsos, map, in_kernel, &mapping.dso));
	if (mapping.dso->kind == DSO_KERNEL) {
		tracker->kernel_dso = mapping.dso;
		/* Who may not see the kernel's addresses records its map as empty. */
		if (!map->start && !map->length)
			mapping.end = UINT64_MAX;
	}
	if (in_kernel)
		return map_in_kernel(tracker, mapping);
	if (!dso_is_absolute(mapping.dso))
		mapping.position = mapping.dso->kind == DSO_VDSO ? 0 : map->file_offset;
	TRY(tracker_thread(tracker, map->pid, map->tid, &thread));
	return process_map(&tracker->threads, thread->process, mapping);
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
		return threads_rename(&tracker->threads, &record->comm);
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

static struct tally_error *name_place(struct tracker *tracker, struct dso *dso, struct place *place)
{
	place->dso = dso;
	if (dso->kind == DSO_KSYMBOL)
		place->symbol = &dso->function;
	TRY(dso_open(&tracker->dsos, dso));
	if (dso->image)
		TRY(image_symbol_at(dso->image, place->position, &place->symbol));
	if (place->symbol && dso->kind == DSO_FILE && !dso->build_id.size)
		tracker->dsos.unverified = dso;
	return NULL;
}

/* The kernel has code outside its recorded map: init text, thunks, modules loaded later. */
static struct tally_error *locate_stray_kernel_code(struct tracker *tracker, struct place *place)
{
	struct place named = *place;

	if (!tracker->kernel_dso)
		return NULL;
	TRY(name_place(tracker, tracker->kernel_dso, &named));
	if (named.symbol)
		*place = named;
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

struct tally_error *tracker_locate(struct tracker *tracker, const struct thread *thread,
				   unsigned mode, uint64_t address, struct place *place)
{
	static const char levels[PERF_RECORD_MISC_CPUMODE_MASK + 1] = ".k.HguHH";
	bool any = mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN;
	const struct mapping *mapping = NULL;

	if (any || mode == PERF_RECORD_MISC_USER)
		mapping = space_find(&thread->process->space, address);
	if (any && !mapping && is_kernel_address(tracker, address))
		mode = PERF_RECORD_MISC_KERNEL;
	if (mode == PERF_RECORD_MISC_KERNEL)
		mapping = space_find(&tracker->kernel.space, address);
	*place = (struct place){ .position = address, .level = levels[mode] };
	if (!mapping)
		return place->level == 'k' ? locate_stray_kernel_code(tracker, place) : NULL;
	place->position = address - mapping->start + mapping->position;
	return name_place(tracker, mapping->dso, place);
}

/* Sets `kept` to the one copy of `place`. `variant` tells apart the functions inlined there. */
static struct tally_error *keep_place(struct tracker *tracker, struct place place, size_t variant,
				      struct place **kept)
{
	uint64_t dso = place.dso ? place.dso->number + 1 : 0;
	uint64_t key[] = { place.position, dso << 32 | variant << 8 | (uint8_t)place.level };
	size_t number;

	TRY(intern_add(&tracker->place_keys, key, sizeof(key), &number));
	TRY(array_resize(&tracker->places, tracker->place_keys.keys.count));
	*kept = tracker->places.items[number];
	if (*kept)
		return NULL;
	*kept = tracker->places.items[number] = arena_alloc(&tracker->arena, sizeof(place));
	if (!*kept)
		return error_no_memory();
	place.number = (uint32_t)number;
	**kept = place;
	return NULL;
}

struct tally_error *tracker_inlined(struct tracker *tracker, const struct place *host, size_t depth,
				    const struct place **place)
{
	const char *const *names = NULL;
	struct place *kept;
	size_t count = 0;

	*place = NULL;
	if (host->symbol && host->dso->kind == DSO_FILE)
		TRY(image_inlines_at(host->dso->image, host->position, &names, &count));
	if (depth >= count)
		return NULL;
	TRY(keep_place(tracker, *host, depth + 1, &kept));
	if (!kept->is_inlined) {
		struct symbol *symbol = arena_alloc(&tracker->arena, sizeof(*symbol));

		if (!symbol)
			return error_no_memory();
		*symbol = *host->symbol;
		symbol->name = symbol->raw_name = names[depth];
		kept->symbol = symbol;
		kept->is_inlined = true;
	}
	*place = kept;
	return NULL;
}

/* What the meaning of an address depends on. Every process shares the entries for the kernel. */
static uint64_t context_of(const struct tracker *tracker, const struct thread *thread,
			   unsigned mode)
{
	uint64_t version = mode == PERF_RECORD_MISC_KERNEL ? 0 : thread->process->version;

	return (version << 3 | mode) + (tracker->kernel.version << 35);
}

static struct cached_place *cache_entry(struct tracker *tracker, uint64_t context, uint64_t address)
{
	uint64_t hash = (address ^ context << 20) * UINT64_C(0x9e3779b97f4a7c15);

	return &tracker->cache[hash >> (64 - CACHE_BITS)];
}

static bool holds(const struct cached_place *cached, uint64_t context, uint64_t address)
{
	return cached->address == address && cached->context == context && cached->place;
}

struct tally_error *tracker_resolve(struct tracker *tracker, const struct thread *thread,
				    unsigned mode, uint64_t address, const struct place **place)
{
	uint64_t context = context_of(tracker, thread, mode);
	struct cached_place *cached = cache_entry(tracker, context, address);

	if (!holds(cached, context, address)) {
		struct place found, *kept;

		TRY(tracker_locate(tracker, thread, mode, address, &found));
		TRY(keep_place(tracker, found, 0, &kept));
		*cached = (struct cached_place){ address, context, kept };
	}
	*place = cached->place;
	return NULL;
}

struct tally_error *tracker_resolve_all(struct tracker *tracker, const struct thread *thread,
					unsigned mode, struct words addresses,
					const struct place **places)
{
	uint64_t context = context_of(tracker, thread, mode);

	for (size_t i = 0; i < addresses.count; i++) {
		uint64_t address = words_at(&addresses, i);
		const struct cached_place *cached = cache_entry(tracker, context, address);

		if (holds(cached, context, address))
			places[i] = cached->place;
		else
			TRY(tracker_resolve(tracker, thread, mode, address, &places[i]));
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
	made->dsos.live = options->live;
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
	intern_free(&tracker->place_keys);
	array_free(&tracker->places);
	arena_free(&tracker->arena);
	free(tracker);
}
