/* The code cache, which all threads share. Only the first three groups need no lock. */
#pragma once

#include "soft/x86_64/block.h"
#include "soft/x86_64/emitter.h"

enum {
	ENTRY_TABLE_SIZE = 1 << 16
};

struct cache {
	struct emitter out; /* where the next block goes */
	uint8_t *code;
	size_t code_size;
	struct block *blocks;
	_Atomic uint32_t block_count;
	uint8_t *details;
	uint64_t generation; /* how many times it has been flushed */
	/*
	 * For each value of an address's low 16 bits, a chain of entry blocks that ends at `miss`.
	 * It lies in the first 2 GiB, where an instruction can name it without a register.
	 */
	uint8_t *volatile *entries;
	uint8_t *miss;
};

extern struct cache cache;

/* The first comes before the program is loaded, so that it lies within reach; the second after. */
bool cache_start(const struct memory_limit limits[2]);
bool cache_place_entries(void);
bool cache_overlaps(uint64_t start, uint64_t end);

/* A flush waits for every thread that has entered to leave. */
void cache_enter(struct thread *thread);
void cache_leave(struct thread *thread);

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

static inline struct step *block_steps(const struct block *block)
{
	return (void *)(cache.details + block->details);
}

static inline struct mark *block_marks(const struct block *block)
{
	return (void *)(block_steps(block) + block->step_count);
}

/* The block whose translation holds `address`. */
struct block *cache_block_at(uint64_t address);

struct block *cache_find(uint64_t pc, bool alone);

/* Flushes the cache unless it has room for the largest run. */
void cache_make_room(void);

/* A block whose code starts at cache.out. */
struct block *cache_new_block(uint64_t pc);
void *cache_new_details(size_t size, uint32_t *offset);
const uint64_t *cache_new_constant(uint64_t value);

/* Code that leaves the cache with thread.exit set to an EXIT_* and its argument. */
uint8_t *cache_new_stub(unsigned kind, uint32_t argument);

/* Lets cache_find(), or an indirect branch, find a finished block. */
void cache_publish(struct block *block);

/* Notes that the run which starts at `first` was made from the code of this page. */
void cache_depend(const struct block *first, uint64_t page);

/* Aims a block's jump at `target`, or for NULL at a stub. */
void cache_link(struct block *block, enum link link, struct block *target);

/* The same for a jump that has left through its stub; another thread may have been first. */
void cache_relink(struct block *block, enum link link, struct block *target);

void cache_discard_run(struct block *member);
void cache_discard_range(uint64_t start, uint64_t end);
void cache_flush(void);
