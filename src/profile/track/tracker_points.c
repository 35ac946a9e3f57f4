/* The one, numbered copy of each point, and a cache that leads to it from an address. */
#include "profile/track/tracker_state.h"

enum {
	POINTS_PER_BLOCK = 512,
	BATCH_SIZE = 32,
};

static struct code_point *point_numbered(const struct tracker *tracker, uint32_t number)
{
	return &tracker->point_blocks.items[number / POINTS_PER_BLOCK][number % POINTS_PER_BLOCK];
}

static struct tally_error *add_point(struct tracker *tracker, const struct index_search *search,
				     struct code_point point, struct code_point **kept)
{
	point.number = (uint32_t)tracker->point_index.count;
	if (!point.symbol)
		TRY(tracker_name(tracker, &point));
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

	return &tracker->cache[hash >> (64 - POINT_CACHE_BITS)];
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
