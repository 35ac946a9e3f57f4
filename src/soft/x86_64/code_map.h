/*
 * The program's mappings that hold code or could come to: all but private, anonymous data. Each
 * change discards the translations that it touches. Under the lock.
 */
#pragma once

#include "soft/x86_64/runtime.h"

struct region {
	uint64_t start;
	uint64_t end;
	uint64_t offset;   /* in the file; for anonymous memory, the address */
	uint32_t file;     /* 0 unless tally needs names */
	uint32_t identity; /* a hash of the file's inode, or 0 */
	uint8_t protection;
	bool anonymous; /* and private */
	bool shared;
	bool unguarded; /* it can change without a store that a fault would reveal */
	bool relied_on; /* translations have taken its contents for constants */
};

bool code_map_start(void);
const struct region *code_map_find(uint64_t address);

/* Whether only a change to the map can change the word at `address`; which will then be noticed. */
bool code_map_rely_on(uint64_t address);

/* The first region that ends after `address`, or NULL. */
const struct region *code_map_next(uint64_t address);

struct region code_map_anonymous(uint64_t start, uint64_t end, int protection);

/* Replaces whatever was there. */
void code_map_add(struct region region);
void code_map_remove(uint64_t start, uint64_t end);
void code_map_protect(uint64_t start, uint64_t end, int protection, bool unguarded);
void code_map_move(uint64_t from, uint64_t old_size, uint64_t to, uint64_t new_size, bool keep_old);

/* The file's mappings, even private ones, may change unseen from now on. */
void code_map_distrust_file(uint32_t identity);
bool code_map_distrusts_file(uint32_t identity);

/* The contents have changed, as after MADV_DONTNEED. */
void code_map_touch(uint64_t start, uint64_t end);
