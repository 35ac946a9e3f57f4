/* The code cache, which all threads share. What follows cache_block_at() needs the lock. */
#pragma once

#include "translator/core/block.h"

struct cache {
	uint8_t *code;
	size_t code_size;
	uint8_t *code_end; /* where the next block goes */
	struct block *blocks;
	_Atomic uint32_t block_count;
	uint8_t *details;
	uint64_t generation; /* how many times it has been flushed */
	bool wants_flush;    /* a tool is running out of room of its own */
};

extern struct cache cache;

/* Before the program is loaded, so that it lies within reach. */
bool cache_start(void);
bool cache_overlaps(uint64_t start, uint64_t end);

/* A flush waits for every thread that has entered to leave. */
static inline void cache_enter(struct thread *thread)
{
	thread->in_cache = true;
}

static inline void cache_leave(struct thread *thread)
{
	atomic_store_explicit(&thread->in_cache, false, memory_order_release);
}

static inline bool cache_holds(uint64_t address)
{
	return address - (uint64_t)cache.code < cache.code_size;
}

static inline uint32_t block_number(const struct block *block)
{
	return (uint32_t)(block - cache.blocks);
}

static inline uint8_t *block_code(const struct block *block)
{
	return cache.code + block->code;
}

/* A block's details follow each other, so a new block's are filled in in this order. */
static inline struct step *block_steps(const struct block *block)
{
	return (void *)(cache.details + block->details);
}

static inline struct probe *block_probes(const struct block *block)
{
	return (void *)(block_steps(block) + (block->step_count + 1) / 2 * 2);
}

static inline struct turn *block_turns(const struct block *block)
{
	return (void *)(block_probes(block) + block->probe_count);
}

static inline struct mark *block_marks(const struct block *block)
{
	return (void *)(block_turns(block) + block->turn_count);
}

/* The block whose translation holds `address`. */
struct block *cache_block_at(uint64_t address);

struct block *cache_find(uint64_t pc, enum block_role role);

/* Makes a search for `pc` quicker, if it comes soon. */
void cache_expect(uint64_t pc);

/* While this holds, a few more blocks are sure to fit. */
bool cache_has_room(void);

/* A block whose code starts at cache.code_end. Unless it is added, the next replaces it. */
struct block *cache_draft_block(uint64_t pc, enum block_role role);
void cache_add_block(struct block *block);

/* Lets cache_find() find a block. */
void cache_publish(struct block *block);

/* Within reach of the code. */
const uint64_t *cache_new_constant(uint64_t value);

/* Code that leaves the cache with thread.exit set to a kind and its argument. */
uint8_t *cache_new_stub(enum exit_kind kind, uint32_t argument);

/* Room for code that outlives flushes and is no block. Before the first block is made. */
uint8_t *cache_new_routine(size_t size);

/* Notes that the run which starts at `first` was made from the code of this page. */
void cache_depend(const struct block *first, uint64_t page);

/* Aims a block's jump at `target`, or for NULL at a stub. */
void cache_link(struct block *block, enum link link, struct block *target);

/* The same for a jump that has left through its stub; another thread may have been first. */
void cache_relink(struct block *block, enum link link, struct block *target);

/* All that the cache holds. It means the same to a process whose cache has the same place. */
enum {
	CACHE_CODE,
	CACHE_STUBS,
	CACHE_CONSTANTS,
	CACHE_BLOCKS,
	CACHE_DETAILS,
	CACHE_PAGES,
	CACHE_PART_COUNT,
};

struct cache_part {
	void *start;
	size_t size;
};

void cache_list_parts(struct cache_part parts[CACHE_PART_COUNT]);

/* Since the last flush, the parts have been filled with another cache's, of these sizes. */
void cache_adopt(const size_t sizes[CACHE_PART_COUNT]);

void cache_discard_run(struct block *member);
void cache_discard_range(uint64_t start, uint64_t end);
void cache_flush(void);
