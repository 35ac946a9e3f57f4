#include "translator/core/code_watch.h"

#include <sys/mman.h>

#include "translator/core/cache.h"

enum {
	TABLE_SIZE = 1 << 18,
	FAULT_LIMIT = 64, /* a page written this often holds data too */
};

struct watched_page {
	uint64_t page;
	uint32_t faults;
	bool guarded;
};

static struct {
	struct watched_page *pages; /* a hash table */
	size_t count;
	_Atomic uint64_t low, high; /* around every page that was ever guarded */
	uint64_t releases;
	_Atomic enum distrust distrust;
} watch;

static bool is_writable_code(const struct mapping *mapping)
{
	return (mapping->protection & PROT_WRITE) && (mapping->protection & PROT_EXEC);
}

static enum distrust distrust_that_covers(const struct mapping *mapping)
{
	if (is_writable_code(mapping))
		return DISTRUST_WRITABLE;
	return mapping->anonymous ? DISTRUST_ANONYMOUS : DISTRUST_ALL;
}

/* The page's entry, or the empty one where it would go. */
static struct watched_page *entry_for(uint64_t page)
{
	size_t i = hash_of(page);

	while (watch.pages[i % TABLE_SIZE].page && watch.pages[i % TABLE_SIZE].page != page)
		i++;
	return &watch.pages[i % TABLE_SIZE];
}

static bool guard(uint64_t page)
{
	if (!watch.pages)
		watch.pages = memory_reserve(TABLE_SIZE * sizeof(*watch.pages));
	if (!watch.pages)
		return false;

	struct watched_page *entry = entry_for(page);

	if (entry->guarded)
		return true;
	if (entry->faults >= FAULT_LIMIT || (!entry->page && watch.count == TABLE_SIZE / 2))
		return false;
	if (!watch.high || page < watch.low)
		watch.low = page;
	if (page >= watch.high)
		watch.high = page + PAGE_BYTES;
	if (kernel_call(SYS_mprotect, page, PAGE_BYTES, PROT_READ | PROT_EXEC))
		return false;
	watch.count += !entry->page;
	entry->page = page;
	entry->guarded = true;
	return true;
}

enum code_kind code_watch_page(uint64_t address)
{
	const struct mapping *mapping = code_map_find(address);

	if (!mapping || !(mapping->protection & PROT_EXEC))
		return CODE_NONE;
	if (mapping->unguarded || watch.distrust >= distrust_that_covers(mapping))
		return CODE_CHECKED;
	return !is_writable_code(mapping) || guard(page_down(address)) ? CODE_GUARDED
								       : CODE_CHECKED;
}

/* The program has just set these pages' protection itself. */
void code_watch_forget(struct mapping mapping)
{
	if (!is_writable_code(&mapping))
		return;
	for (uint64_t page = MAX(mapping.start, watch.low); page < MIN(mapping.end, watch.high);
	     page += PAGE_BYTES) {
		struct watched_page *entry = entry_for(page);

		watch.releases += entry->guarded;
		entry->guarded = false;
		entry->faults = 0;
	}
}

static bool release(uint64_t page, uint32_t faults)
{
	struct watched_page *entry = entry_for(page);

	if (!entry->guarded)
		return false;
	cache_discard_range(page, page + PAGE_BYTES);
	if (kernel_call(SYS_mprotect, page, PAGE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC))
		translator_abort(
			"cannot make a page of code writable again: raise vm.max_map_count");
	entry->guarded = false;
	entry->faults += faults;
	watch.releases++;
	return true;
}

static bool release_range(uint64_t start, uint64_t end)
{
	bool released = false;

	end = MIN(end, watch.high);
	for (const struct mapping *mapping = code_map_next(MAX(start, watch.low));
	     mapping && mapping->start < end; mapping = code_map_next(mapping->end)) {
		if (!is_writable_code(mapping) || mapping->unguarded)
			continue;
		for (uint64_t page = page_down(MAX(start, mapping->start));
		     page < MIN(end, mapping->end); page += PAGE_BYTES)
			released |= release(page, FAULT_LIMIT);
	}
	return released;
}

void code_watch_give_up_all(void)
{
	release_range(0, UINT64_MAX);
}

bool code_watch_give_up(uint64_t address, uint64_t size)
{
	uint64_t end = address + MIN(size, UINT64_MAX - address);

	if (address >= watch.high || end <= watch.low)
		return false;
	translator_lock();

	bool released = release_range(address, end);

	translator_unlock();
	return released;
}

/* Another thread may have released the page since the fault, so any release is worth a retry. */
bool code_watch_explains_fault(struct thread *thread, uint64_t address)
{
	if (address < watch.low || address >= watch.high)
		return false;
	translator_lock();
	release(page_down(address), 1);

	bool explained =
		entry_for(page_down(address))->page && thread->releases_seen != watch.releases;

	thread->releases_seen = watch.releases;
	translator_unlock();
	return explained;
}

void code_watch_distrust(enum distrust level)
{
	if (watch.distrust >= level)
		return;
	translator_lock();
	watch.distrust = MAX(watch.distrust, level);
	code_watch_give_up_all();
	if (level == DISTRUST_ALL)
		cache_flush();
	for (const struct mapping *mapping = code_map_next(0);
	     mapping && level == DISTRUST_ANONYMOUS; mapping = code_map_next(mapping->end))
		if (mapping->anonymous)
			code_map_touch(mapping->start, mapping->end);
	translator_unlock();
}

static void stop_guarding(uint64_t start, uint64_t end)
{
	const struct mapping *mapping = code_map_next(start);

	while (mapping && mapping->start < end) {
		uint64_t from = MAX(start, mapping->start), to = MIN(end, mapping->end);

		if (is_writable_code(mapping) && !mapping->unguarded) {
			release_range(from, to);
			code_map_protect(from, to, mapping->protection, true);
		}
		mapping = to < end ? code_map_next(to) : NULL;
	}
}

void code_watch_distrust_range(uint64_t start, uint64_t end)
{
	translator_lock();
	stop_guarding(start, end);
	translator_unlock();
}

bool code_watch_has_guards(void)
{
	return watch.high;
}

void code_watch_give_up_stack(uint64_t sp)
{
	translator_lock();

	const struct mapping *found = code_map_find(sp - 1);

	if (found)
		stop_guarding(found->start, found->end);
	translator_unlock();
}
