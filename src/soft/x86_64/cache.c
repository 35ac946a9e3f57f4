#include "soft/x86_64/cache.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include "soft/x86_64/layout.h"
#include "soft/x86_64/ring.h"
#include "soft/x86_64/run.h"

enum {
	HASH_SIZE = 1 << 20,
	PAGE_BUCKETS = 1 << 13,
	CODE_BYTES_PER_BLOCK = 64,
	STUB_BYTES = 20,
	STUBS_PER_BLOCK = 5, /* two links, two counters and a check */
	/* The most that one run can take. A cache is that much larger than its nominal size. */
	RUN_BLOCKS = RUN_LIMIT + 1,
	RUN_BYTES = RUN_BLOCKS * 512,
	ENTRY_TABLE_BYTES = ENTRY_TABLE_SIZE * sizeof(void *),
	HIGHEST_ENTRY_TABLE = 0x7f000000,
	ENTRY_TABLE_STRIDE = 16 << 20,
};

struct dependency {
	uint64_t page;
	uint32_t first_block;
	uint32_t next; /* in its bucket, as an offset in the details */
};

struct cache cache;

static struct {
	uint8_t *start;
	size_t size;
	size_t nominal_size;
	uint32_t block_limit;
	uint32_t details_used;
	struct emitter stubs;
	uint8_t *first_stub;
	uint64_t *constants;
	size_t constant_count;
	uint32_t *hash;
	uint32_t pages[PAGE_BUCKETS];
} store;

static size_t choose_size(const struct memory_limit known[2])
{
	static const int limits[] = { RLIMIT_DATA, RLIMIT_AS };
	size_t size = process.settings.cache_size;

	/* With its tables, the cache takes under six times its size of address space. */
	for (size_t i = 0; i < COUNT_OF(limits); i++) {
		struct rlimit limit = { 0 };

		if (kernel_call(SYS_prlimit64, 0, limits[i], NULL, &limit))
			continue;

		uint64_t allowance = known[i].is_set ? limit.rlim_cur - known[i].soft : 0;

		size = MIN(size, page_up(MAX(limit.rlim_cur / 128, allowance / 6)));
	}
	return size;
}

static void empty_cache(void)
{
	cache.out.at = cache.code;
	cache.block_count = 1;
	store.details_used = sizeof(uint64_t);
	store.stubs.at = store.first_stub;
	store.constant_count = 0;
}

/* Code, stubs and constants share one mapping, so that each can reach the others. */
static bool map_code(void)
{
	size_t code = page_up(cache.code_size) + HUGE_PAGE_BYTES;
	size_t stubs = page_up((size_t)(store.block_limit + 1) * STUBS_PER_BLOCK * STUB_BYTES) +
		       HUGE_PAGE_BYTES;

	/* A constant is pushed by six bytes of code. */
	store.size = code + stubs + page_up(cache.code_size / 4) + RUN_BYTES;
	store.size = roundup(store.size, HUGE_PAGE_BYTES);

	long start = kernel_call(SYS_mmap, layout_below_libraries(store.size), store.size,
				 PROT_READ | PROT_WRITE | PROT_EXEC,
				 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (kernel_failed(start))
		return false;
	kernel_call(SYS_madvise, start, store.size, MADV_NOHUGEPAGE);
	process.private_bytes += store.size;
	store.start = (uint8_t *)start;
	cache.code = memory_prefer_huge_pages(store.start, code);
	store.stubs.at = memory_prefer_huge_pages(store.start + code, stubs);
	store.constants = (void *)(store.start + code + stubs);
	return true;
}

bool cache_start(const struct memory_limit limits[2])
{
	store.nominal_size = choose_size(limits);
	store.block_limit = (uint32_t)(store.nominal_size / CODE_BYTES_PER_BLOCK) + RUN_BLOCKS;
	cache.code_size = store.nominal_size + RUN_BYTES;
	cache.blocks = memory_reserve_growing((store.block_limit + 1) * sizeof(struct block));
	cache.details = memory_reserve_growing(2 * cache.code_size);
	store.hash = memory_reserve(HASH_SIZE * sizeof(*store.hash));
	if (!cache.blocks || !cache.details || !store.hash || !map_code())
		return false;
	cache.miss = cache_new_stub(EXIT_MISS, 0);
	store.first_stub = store.stubs.at;
	empty_cache();
	return true;
}

bool cache_place_entries(void)
{
	for (long place = HIGHEST_ENTRY_TABLE; place > 0; place -= ENTRY_TABLE_STRIDE) {
		long got = kernel_call(
			SYS_mmap, place, ENTRY_TABLE_BYTES, PROT_READ | PROT_WRITE,
			MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE | MAP_FIXED_NOREPLACE, -1, 0);

		if (got == place) {
			cache.entries = (void *)place;
			for (size_t i = 0; i < ENTRY_TABLE_SIZE; i++)
				cache.entries[i] = cache.miss;
			return true;
		}
	}
	return false;
}

bool cache_overlaps(uint64_t start, uint64_t end)
{
	uint64_t table = (uint64_t)cache.entries, code = (uint64_t)store.start;

	return (start < table + ENTRY_TABLE_BYTES && end > table) ||
	       (start < code + store.size && end > code);
}

void cache_enter(struct thread *thread)
{
	thread->in_cache = true;
}

void cache_leave(struct thread *thread)
{
	atomic_store_explicit(&thread->in_cache, false, memory_order_release);
}

struct block *cache_block_at(uint64_t address)
{
	uint32_t offset = (uint32_t)(address - (uint64_t)cache.code);
	uint32_t low = 1, high = cache.block_count;

	while (high - low > 1) {
		uint32_t middle = low + (high - low) / 2;

		if (cache.blocks[middle].code <= offset)
			low = middle;
		else
			high = middle;
	}
	return &cache.blocks[low];
}

/* Code that lies together hashes together, which spares the processor's caches. */
static uint32_t *bucket_of(uint64_t pc)
{
	return &store.hash[pc / 8 % HASH_SIZE];
}

struct block *cache_find(uint64_t pc, bool alone)
{
	for (uint32_t i = *bucket_of(pc); i; i = cache.blocks[i].hash_next)
		if (cache.blocks[i].pc == pc && cache.blocks[i].alone == alone)
			return &cache.blocks[i];
	return NULL;
}

void cache_make_room(void)
{
	if ((size_t)(cache.out.at - cache.code) > store.nominal_size ||
	    cache.block_count + RUN_BLOCKS > store.block_limit ||
	    store.details_used > 2 * store.nominal_size ||
	    store.constant_count * sizeof(uint64_t) > cache.code_size / 4)
		cache_flush();
}

struct block *cache_new_block(uint64_t pc)
{
	uint32_t number = atomic_load_explicit(&cache.block_count, memory_order_relaxed);

	cache.blocks[number] =
		(struct block){ .pc = pc, .code = (uint32_t)(cache.out.at - cache.code) };
	atomic_store_explicit(&cache.block_count, number + 1, memory_order_release);
	return &cache.blocks[number];
}

void *cache_new_details(size_t size, uint32_t *offset)
{
	*offset = store.details_used;
	store.details_used += (uint32_t)roundup(size, sizeof(uint64_t));
	return cache.details + *offset;
}

const uint64_t *cache_new_constant(uint64_t value)
{
	store.constants[store.constant_count] = value;
	return &store.constants[store.constant_count++];
}

uint8_t *cache_new_stub(unsigned kind, uint32_t argument)
{
	uint8_t *stub = store.stubs.at;

	emit_store_constant(&store.stubs, NARROW, AT_THREAD(exit),
			    argument << EXIT_KIND_BITS | kind);
	emit_jump_through(&store.stubs, AT_THREAD(leave));
	return stub;
}

static uint8_t *link_end(const struct block *block, enum link link)
{
	return block_code(block) + block->link_ends[link];
}

/* Makes what leads to `old` in an address's chain lead to `new`. Taken jumps form the chain. */
static void replace_in_chain(uint64_t pc, const uint8_t *old, uint8_t *new)
{
	uint8_t *volatile *head = &cache.entries[pc % ENTRY_TABLE_SIZE];
	uint8_t *jump = NULL;

	for (uint8_t *landing = *head; landing != old; landing = jump_target(jump))
		jump = link_end(cache_block_at((uint64_t)landing), LINK_TAKEN);
	if (jump)
		aim_jump(jump, new);
	else
		*head = new;
}

/* An entry goes last in its chain, since the code that runs most tends to run early. */
void cache_publish(struct block *block)
{
	if (block->entry) {
		aim_jump(link_end(block, LINK_TAKEN), cache.miss);
		replace_in_chain(block->pc, cache.miss, block->landing);
	} else {
		block->hash_next = *bucket_of(block->pc);
		*bucket_of(block->pc) = block_number(block);
	}
}

static void withdraw_entry(const struct block *block)
{
	replace_in_chain(block->pc, block->landing, jump_target(link_end(block, LINK_TAKEN)));
}

static void withdraw_block(const struct block *block)
{
	uint32_t *place = bucket_of(block->pc);

	while (*place != block_number(block))
		place = &cache.blocks[*place].hash_next;
	*place = block->hash_next;
}

static uint32_t *page_bucket(uint64_t page)
{
	return &store.pages[page / PAGE_BYTES % PAGE_BUCKETS];
}

void cache_depend(const struct block *first, uint64_t page)
{
	uint32_t *bucket = page_bucket(page);
	uint32_t next = *bucket;
	struct dependency *dependency = cache_new_details(sizeof(*dependency), bucket);

	*dependency = (struct dependency){ page, block_number(first), next };
}

void cache_link(struct block *block, enum link link, struct block *target)
{
	if (target) {
		block->incoming_next[link] = target->incoming;
		target->incoming = block_number(block) * LINK_COUNT + link;
		aim_jump(link_end(block, link), block_code(target));
		return;
	}
	if (!block->stubs[link]) {
		unsigned kind = link == LINK_TAKEN ? EXIT_TAKEN : EXIT_NEXT;

		block->stubs[link] =
			(uint32_t)(cache_new_stub(kind, block_number(block)) - cache.code);
	}
	aim_jump(link_end(block, link), cache.code + block->stubs[link]);
}

void cache_relink(struct block *block, enum link link, struct block *target)
{
	if (jump_target(link_end(block, link)) == cache.code + block->stubs[link])
		cache_link(block, link, target);
}

static void unlink_incoming(struct block *block)
{
	while (block->incoming) {
		struct block *source = &cache.blocks[block->incoming / LINK_COUNT];
		enum link link = block->incoming % LINK_COUNT;

		block->incoming = source->incoming_next[link];
		cache_link(source, link, NULL);
	}
}

/* The code stays where it is, for any thread that is inside it now. */
void cache_discard_run(struct block *member)
{
	struct block *block = member;

	if (block->dead)
		return;
	while (block[-1].continues)
		block--;
	do {
		block->dead = true;
		if (block->entry)
			withdraw_entry(block);
		else
			withdraw_block(block);
		unlink_incoming(block);
	} while (block++->continues);
}

void cache_discard_range(uint64_t start, uint64_t end)
{
	uint64_t first = page_down(start);
	uint64_t buckets = MIN((page_up(end) - first) / PAGE_BYTES, PAGE_BUCKETS);

	for (uint64_t i = 0; i < buckets; i++) {
		for (uint32_t *place = page_bucket(first + i * PAGE_BYTES); *place;) {
			struct dependency *dependency = (void *)(cache.details + *place);

			if (dependency->page < first || dependency->page >= end) {
				place = &dependency->next;
				continue;
			}
			cache_discard_run(&cache.blocks[dependency->first_block]);
			*place = dependency->next;
		}
	}
}

/* A process that shared only memory may have been killed inside the cache. */
static void await_departure(const struct thread *thread)
{
	while (thread->in_cache && (thread->foreign_ids ||
				    kernel_call(SYS_tgkill, thread->pid, thread->tid, 0) != -ESRCH))
		kernel_call(SYS_sched_yield);
}

/* With every jump unlinked, each thread is out of the cache by the end of its run. */
void cache_flush(void)
{
	for (uint32_t i = 1; i < cache.block_count; i++) {
		struct block *block = &cache.blocks[i];

		if (block->entry)
			cache.entries[block->pc % ENTRY_TABLE_SIZE] = cache.miss;
		else
			*bucket_of(block->pc) = 0;
		unlink_incoming(block);
	}
	atomic_thread_fence(memory_order_seq_cst);
	for (struct thread *thread = thread_list; thread; thread = thread->next) {
		await_departure(thread);
		if (thread->in_use)
			ring_resolve(thread);
	}
	memset(store.pages, 0, sizeof(store.pages));
	cache.generation++;
	empty_cache();
}
