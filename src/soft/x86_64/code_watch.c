#include "soft/x86_64/code_watch.h"

#include <sys/mman.h>

#include "soft/x86_64/cache.h"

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
	bool check_everything;
} watch;

static bool is_writable_code(const struct region *region)
{
	return (region->protection & PROT_WRITE) && (region->protection & PROT_EXEC);
}

/* The page's entry, or the empty one where it would go. */
static struct watched_page *entry_for(uint64_t page)
{
	size_t i = page / PAGE_BYTES * HASH_MULTIPLIER >> 32;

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
	const struct region *region = code_map_find(address);

	if (!region || !(region->protection & PROT_EXEC))
		return CODE_NONE;
	if (region->unguarded || watch.check_everything)
		return CODE_CHECKED;
	return !is_writable_code(region) || guard(page_down(address)) ? CODE_GUARDED : CODE_CHECKED;
}

/* The program has just set these pages' protection itself. */
void code_watch_forget(struct region region)
{
	if (!is_writable_code(&region))
		return;
	for (uint64_t page = MAX(region.start, watch.low); page < MIN(region.end, watch.high);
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
	for (const struct region *region = code_map_next(MAX(start, watch.low));
	     region && region->start < end; region = code_map_next(region->end)) {
		if (!is_writable_code(region) || region->unguarded)
			continue;
		for (uint64_t page = page_down(MAX(start, region->start));
		     page < MIN(end, region->end); page += PAGE_BYTES)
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

void code_watch_check_everything(void)
{
	translator_lock();
	if (!watch.check_everything) {
		watch.check_everything = true;
		code_watch_give_up_all();
		cache_flush();
	}
	translator_unlock();
}

bool code_watch_has_guards(void)
{
	return watch.high;
}

void code_watch_give_up_stack(uint64_t sp)
{
	translator_lock();

	const struct region *found = code_map_find(sp - 1);

	if (found && is_writable_code(found) && !found->unguarded) {
		struct region stack = *found;

		release_range(stack.start, stack.end);
		code_map_protect(stack.start, stack.end, stack.protection, true);
	}
	translator_unlock();
}
