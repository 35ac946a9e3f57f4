#include "soft/x86_64/code_map.h"

#include <sys/mman.h>

#include "soft/x86_64/cache.h"
#include "soft/x86_64/code_watch.h"
#include "soft/x86_64/report.h"

enum {
	REGION_LIMIT = 1 << 19,
	DISTRUST_BITS = 1 << 21,
};

/* In descending order, since new mappings tend to come below the old. */
static struct region *regions;
static size_t region_count;
static uint32_t anonymous_file;
static uint8_t distrusted[DISTRUST_BITS / CHAR_BIT]; /* a false match costs only speed */

bool code_map_start(void)
{
	regions = memory_reserve(REGION_LIMIT * sizeof(*regions));
	if (report_needs_names())
		anonymous_file = report_file("//anon");
	return regions;
}

/* How many regions end after `address`. */
static size_t count_above(uint64_t address)
{
	size_t low = 0, high = region_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (regions[middle].end > address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct region *code_map_next(uint64_t address)
{
	size_t count = count_above(address);

	return count ? &regions[count - 1] : NULL;
}

const struct region *code_map_find(uint64_t address)
{
	const struct region *region = code_map_next(address);

	return region && region->start <= address ? region : NULL;
}

bool code_map_rely_on(uint64_t address)
{
	struct region *region = (struct region *)code_map_find(address);

	if (!region || region->unguarded || (region->protection & PROT_WRITE) ||
	    address % sizeof(uint64_t))
		return false;
	region->relied_on = true;
	return true;
}

struct region code_map_anonymous(uint64_t start, uint64_t end, int protection)
{
	return (struct region){ .start = start,
				.end = end,
				.offset = start,
				.file = anonymous_file,
				.protection = (uint8_t)protection,
				.anonymous = true };
}

static struct region part_of(struct region region, uint64_t start, uint64_t end)
{
	start = MAX(start, region.start);
	region.offset += start - region.start;
	region.start = start;
	region.end = MIN(end, region.end);
	return region;
}

static void delete_at(size_t index)
{
	memmove(regions + index, regions + index + 1, (--region_count - index) * sizeof(*regions));
}

static bool runs_into(const struct region *low, const struct region *high)
{
	return low->end == high->start && low->offset + (low->end - low->start) == high->offset &&
	       low->file == high->file && low->identity == high->identity &&
	       low->protection == high->protection && low->anonymous == high->anonymous &&
	       low->shared == high->shared && low->unguarded == high->unguarded;
}

static void merge_with_lower(size_t index)
{
	if (index + 1 >= region_count || !runs_into(&regions[index + 1], &regions[index]))
		return;
	regions[index + 1].end = regions[index].end;
	regions[index + 1].relied_on |= regions[index].relied_on;
	delete_at(index);
}

/* Into a gap. */
static void insert(struct region region)
{
	if (region.start >= region.end || (region.anonymous && !(region.protection & PROT_EXEC)))
		return;
	if (region_count == REGION_LIMIT) {
		thread_current()->obstacle = OBSTACLE_RESOURCES;
		return;
	}

	size_t index = count_above(region.start);

	memmove(regions + index + 1, regions + index, (region_count++ - index) * sizeof(*regions));
	regions[index] = region;
	merge_with_lower(index);
	if (index)
		merge_with_lower(index - 1);
}

void code_map_touch(uint64_t start, uint64_t end)
{
	for (size_t i = count_above(start); i-- > 0 && regions[i].start < end;)
		if ((regions[i].protection & PROT_EXEC) || regions[i].relied_on)
			cache_discard_range(MAX(start, regions[i].start), MIN(end, regions[i].end));
}

void code_map_remove(uint64_t start, uint64_t end)
{
	code_map_touch(start, end);
	for (size_t count = count_above(start); count && regions[count - 1].start < end;
	     count = count_above(start)) {
		struct region old = regions[count - 1];

		code_watch_forget(part_of(old, start, end));
		delete_at(count - 1);
		if (old.start < start)
			insert(part_of(old, old.start, start));
		if (old.end > end)
			insert(part_of(old, end, old.end));
	}
}

void code_map_add(struct region region)
{
	code_map_remove(region.start, region.end);
	insert(region);
	if ((region.protection & PROT_EXEC) || (process.settings.data_maps && !region.anonymous))
		report_map(thread_current(), &region);
}

void code_map_protect(uint64_t start, uint64_t end, int protection, bool unguarded)
{
	while (start < end) {
		const struct region *next = code_map_next(start);
		struct region piece =
			next && next->start <= start
				? part_of(*next, start, end)
				: code_map_anonymous(start, next ? MIN(next->start, end) : end, 0);

		piece.protection = (uint8_t)protection;
		piece.unguarded |= unguarded;
		code_map_add(piece);
		start = piece.end;
	}
}

/* The kernel moves one mapping at a time, and that has one protection. */
void code_map_move(uint64_t from, uint64_t old_size, uint64_t to, uint64_t new_size, bool keep_old)
{
	const struct region *found = code_map_find(from);
	struct region moved =
		found ? part_of(*found, from, found->end) : code_map_anonymous(0, 0, 0);

	if (keep_old)
		code_map_touch(from, from + old_size);
	else
		code_map_remove(from, from + old_size);
	moved.start = to;
	moved.end = to + new_size;
	if (moved.anonymous)
		moved.offset = to;
	code_map_add(moved);
}

bool code_map_distrusts_file(uint32_t identity)
{
	return isset(distrusted, identity % DISTRUST_BITS);
}

void code_map_distrust_file(uint32_t identity)
{
	if (code_map_distrusts_file(identity))
		return;
	distrusted[identity % DISTRUST_BITS / CHAR_BIT] |= (uint8_t)(1U << identity % CHAR_BIT);
	for (struct region *region = regions; region < regions + region_count; region++) {
		if (region->identity == identity && !(region->protection & PROT_WRITE)) {
			code_map_touch(region->start, region->end);
			region->unguarded = true;
		}
	}
}
