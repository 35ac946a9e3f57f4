#include "translator/tools/page_digests.h"

#include <sys/mman.h>

#include "translator/core/code_watch.h"

enum {
	INDEX_SIZE = 2 * PAGE_DIGEST_LIMIT,
	NEIGHBOURS = 64, /* pages that stay together in the index */
	LANES = 4,
};

static struct {
	uint16_t index[INDEX_SIZE]; /* into the next, plus one; or 0 */
	struct page_digest list[PAGE_DIGEST_LIMIT];
} * table;

static size_t count;
static bool is_noting;

static uint16_t *place_of(uint64_t page)
{
	size_t i = page / PAGE_BYTES + hash_of(page / PAGE_BYTES / NEIGHBOURS);

	for (;; i += NEIGHBOURS + 1) {
		uint16_t *place = &table->index[i % INDEX_SIZE];

		if (!*place || table->list[*place - 1].page == page)
			return place;
	}
}

bool page_digests_start(void)
{
	table = table ?: memory_reserve(sizeof(*table));
	is_noting = table;
	return is_noting;
}

/* The last comes out first, so that each is still found by way of those before it. */
void page_digests_stop(void)
{
	while (count)
		*place_of(table->list[--count].page) = 0;
	is_noting = false;
}

static uint64_t mix(uint64_t sum, uint64_t word)
{
	sum = (sum ^ word) * HASH_MULTIPLIER;
	return sum ^ sum >> 29;
}

/* Code, or a table of addresses that code has been followed through. */
static bool is_steady(const struct mapping *mapping, uint64_t page)
{
	if (!mapping || mapping->anonymous || (mapping->protection & PROT_WRITE) ||
	    process.pages_may_wait)
		return false;
	return (!(mapping->protection & PROT_EXEC) || code_watch_page(page) == CODE_GUARDED) &&
	       code_map_rely_on(page);
}

static uint64_t digest_of(uint64_t page)
{
	const struct mapping *mapping = code_map_find(page);
	uint64_t words[PAGE_BYTES / sizeof(uint64_t)];

	if (!is_steady(mapping, page) || !guest_read(words, page, sizeof(words)))
		return 0;

	uint64_t lanes[LANES] = { mapping->file, mapping->offset + (page - mapping->start),
				  mapping->protection };
	uint64_t digest = 0;

	for (size_t i = 0; i < COUNT_OF(words); i += LANES)
#pragma GCC unroll 4
		for (size_t lane = 0; lane < LANES; lane++)
			lanes[lane] = mix(lanes[lane], words[i + lane]);
	for (size_t lane = 0; lane < LANES; lane++)
		digest = mix(digest, lanes[lane]);
	return digest | 1;
}

/* NULL unless pages are being noted. That ends when the table is full. */
static const struct page_digest *noted(uint64_t page)
{
	uint16_t *place = is_noting ? place_of(page) : NULL;

	if (place && !*place && count < PAGE_DIGEST_LIMIT) {
		table->list[count++] = (struct page_digest){ page, digest_of(page) };
		*place = (uint16_t)count;
	}
	is_noting = place && *place;
	return is_noting ? &table->list[*place - 1] : NULL;
}

void page_digests_note(uint64_t page)
{
	noted(page);
}

bool page_digests_agree(struct page_digest theirs)
{
	const struct page_digest *own = theirs.digest ? noted(theirs.page) : NULL;

	return own && own->digest == theirs.digest;
}

bool page_digests_are_whole(void)
{
	return is_noting;
}

size_t page_digests_list(struct page_digest list[PAGE_DIGEST_LIMIT])
{
	for (size_t i = 0; i < count; i++) {
		list[i] = table->list[i];
		if (list[i].digest != digest_of(list[i].page))
			list[i].digest = 0;
	}
	return count;
}
