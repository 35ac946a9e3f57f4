#include "translator/tools/exact/rows.h"

#include <sys/mman.h>

#include "translator/tools/exact/gates.h"

#define UNCHECKED_GATE (1U << 31)

enum {
	ARC_BUCKETS = 1 << 18,
	ARC_BUCKETS_START = ARC_GUESSES + OWN_BUCKETS,
	TARGET_SHIFT = 64 - 10, /* a gate's targets spread over one page of them */
	FLAG_BUCKETS = 1 << 15,
	FLAG_BUCKETS_START = ARC_BUCKETS_START + ARC_BUCKETS,
	FLAG_LIMIT = 1 << 20,
	NO_FLAG = 0,
	HOST_LINE = 64,

	/* The flags follow the buckets, side by side, so that they stay in the host's cache. */
	FLAGS_START = (FLAG_BUCKETS_START + FLAG_BUCKETS) * sizeof(uint32_t),
	BUCKET_BYTES = FLAGS_START + FLAG_LIMIT * sizeof(bool),
};

/* It finds the flag that says whether an arc into a function, or into a file, is open. */
struct flag_row {
	struct row head;
	uint64_t offset;
	uint32_t file;
	uint32_t number;
};

static void *row_at(const struct profiler *profiler, uint32_t offset)
{
	return profiler->rows + offset;
}

/* NULL if there is no room. */
static void *draft_row(const struct profiler *profiler, enum row_kind kind, size_t size)
{
	struct row *row = row_at(profiler, profiler->book->rows_size);

	if (profiler->book->rows_size + size > book_room(process.view.sizes)) {
		process.view.shared->obstacles[OBSTACLE_PROFILE_FULL] = 1;
		return NULL;
	}
	*row = (struct row){ .size = (uint16_t)size, .kind = kind };
	return row;
}

static void add_row(const struct profiler *profiler, struct row *row, uint32_t *bucket)
{
	row->next = *bucket;
	*bucket = profiler->book->rows_size;
	atomic_store_explicit(&profiler->book->rows_size, *bucket + row->size,
			      memory_order_release);
}

/* The first row stands in for any that finds no room, and tally passes over it. */
bool rows_open(struct profiler *profiler)
{
	if (!profiler->buckets)
		profiler->buckets = memory_reserve(BUCKET_BYTES);
	else if (kernel_call(SYS_madvise, profiler->buckets, BUCKET_BYTES, MADV_DONTNEED))
		memset(profiler->buckets, 0, BUCKET_BYTES);
	profiler->rows = book_rows(profiler->book, process.view.sizes);
	profiler->homes_epoch = homes_epoch();
	profiler->is_entered = (bool *)((uintptr_t)profiler->buckets + FLAGS_START);
	profiler->flag_count = NO_FLAG + 1;

	struct arc_row *spare = draft_row(profiler, ROW_PRIVATE, arc_row_size(measures_width()));

	spare->address = UINT64_MAX;
	spare->function = spare->file = NO_FLAG;
	add_row(profiler, &spare->head, &(uint32_t){ 0 });
	return profiler->buckets;
}

static uint32_t flag_of(struct profiler *profiler, uint32_t file, uint64_t offset)
{
	uint32_t *bucket =
		&profiler->buckets[FLAG_BUCKETS_START + hash_of(offset * 31 + file) % FLAG_BUCKETS];
	struct flag_row *flag;

	for (uint32_t at = *bucket; at; at = flag->head.next) {
		flag = row_at(profiler, at);
		if (flag->file == file && flag->offset == offset)
			return flag->number;
	}
	if (profiler->flag_count == FLAG_LIMIT) {
		process.view.shared->obstacles[OBSTACLE_PROFILE_FULL] = 1;
		return NO_FLAG;
	}
	flag = draft_row(profiler, ROW_PRIVATE, sizeof(*flag));
	if (!flag)
		return NO_FLAG;
	flag->file = file;
	flag->offset = offset;
	flag->number = profiler->flag_count++;
	add_row(profiler, &flag->head, bucket);
	return flag->number;
}

uint64_t *rows_search_own(struct profiler *profiler, uint32_t site, size_t position)
{
	uint32_t *bucket = own_bucket(profiler, site, position);
	struct own_row *own;

	for (uint32_t at = *bucket; at; at = own->head.next) {
		own = row_at(profiler, at);
		if (own->site == site && own->position == position)
			return own->grains;
	}
	own = draft_row(profiler, ROW_OWN, sizeof(*own) + measures_width() * sizeof(uint64_t));
	if (!own)
		return ((struct arc_row *)row_at(profiler, 0))->grains;
	own->site = site;
	own->position = (uint32_t)position;
	add_row(profiler, &own->head, bucket);
	return own->grains;
}

static uint32_t *arc_bucket(const struct profiler *profiler, uint32_t gate, uint64_t address)
{
	uint64_t spread = address * HASH_MULTIPLIER >> TARGET_SHIFT;

	return &profiler->buckets[ARC_BUCKETS_START + (gate + spread) % ARC_BUCKETS];
}

/* A row of nothing goes before it, so that its busiest members begin a line. */
static struct arc_row *draft_arc(const struct profiler *profiler)
{
	size_t gap = -(profiler->book->rows_size + offsetof(struct arc_row, gate)) % HOST_LINE;
	struct row *filler = gap ? draft_row(profiler, ROW_PRIVATE, gap) : NULL;

	if (filler)
		add_row(profiler, filler, &(uint32_t){ 0 });
	return draft_row(profiler, ROW_ARC, arc_row_size(measures_width()));
}

/* Between functions, each address that is called is taken for one. */
static struct arc_row *add_arc(struct profiler *profiler, uint32_t number, uint64_t address,
			       const struct home *to)
{
	const struct gate *gate = &gates[number];
	uint64_t into = to->traits & EXTENT_IS_FUNCTION ? to->place.offset - to->offset : 0;
	uint32_t function = flag_of(profiler, to->place.file, to->place.offset - into);
	uint32_t file = flag_of(profiler, to->place.file, UINT64_MAX);
	struct arc_row *arc = draft_arc(profiler);

	if (!function || !file || !arc)
		return row_at(profiler, 0);
	arc->gate = number;
	arc->address = address;
	arc->return_address = gate->return_address;
	arc->function = function;
	arc->file = file;
	arc->traits = (uint16_t)(to->traits | (gate->home == to->id ? ARC_STAYS : 0) |
				 ((to->traits & EXTENT_IS_FUNCTION) && !into ? ARC_TO_START : 0));
	*arc_ends(arc, measures_width()) =
		(struct arc_ends){ gate->place, to->place, gate->home, to->id };
	add_row(profiler, &arc->head, arc_bucket(profiler, number, address));
	return arc;
}

static struct arc_row *find_arc(struct profiler *profiler, uint32_t gate, uint64_t address)
{
	uint32_t first = *arc_bucket(profiler, gate, address);
	struct arc_row *arc;

	for (uint32_t at = first; at; at = arc->head.next) {
		arc = row_at(profiler, at);
		if (arc->gate == gate && arc->address == address)
			return arc;
	}

	struct home to = home_at(address ?: gates[gate].target);

	for (uint32_t at = first; at; at = arc->head.next) {
		arc = row_at(profiler, at);

		struct book_place place = arc_ends(arc, measures_width())->to;

		if (arc->gate == (gate | UNCHECKED_GATE) && arc->address == address &&
		    place.file == to.place.file && place.offset == to.place.offset) {
			arc->gate = gate;
			return arc;
		}
	}
	return add_arc(profiler, gate, address, &to);
}

struct arc_row *rows_search_arc(struct profiler *profiler, uint32_t gate, uint64_t address)
{
	struct arc_row *arc = find_arc(profiler, gate, address);

	*arc_guess(profiler, gate, address) = (uint32_t)((char *)arc - profiler->rows);
	return arc;
}

void rows_follow_mappings(struct profiler *profiler)
{
	if (profiler->homes_epoch == homes_epoch())
		return;
	profiler->homes_epoch = homes_epoch();
	for (uint32_t at = 0; at < profiler->book->rows_size;) {
		struct arc_row *arc = row_at(profiler, at);

		if (arc->head.kind == ROW_ARC)
			arc->gate |= UNCHECKED_GATE;
		at += arc->head.size;
	}
}
