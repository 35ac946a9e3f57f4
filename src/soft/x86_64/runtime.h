/*
 * What the translator has in place of libc. The program owns %fs, the vector registers and the
 * heap, so only the string functions of strings.c may be called, and the kernel directly.
 */
#pragma once

#include <string.h>

#include "soft/kernel_call.h"
#include "soft/launch.h"

#define HASH_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

enum {
	PAGE_BYTES = 4096,
	HUGE_PAGE_BYTES = 2 << 20,
	EXIT_TRANSLATOR_FAILED = 125,
};

struct process {
	struct session_view view;
	struct session_settings settings;
	int session_id;
	char helper[PATH_MAX];
	_Atomic uint64_t private_bytes; /* this and the next: the translator's address space */
	uint64_t other_bytes;
};

extern struct process process;

static inline uint64_t page_down(uint64_t address)
{
	return address & -(uint64_t)PAGE_BYTES;
}

static inline uint64_t page_up(uint64_t address)
{
	return page_down(address + PAGE_BYTES - 1);
}

/* Whether an address can exist at all, with four levels of page tables. */
static inline bool is_canonical(uint64_t address)
{
	return (int64_t)(address << 16) >> 16 == (int64_t)address;
}

static inline bool fits_int32(int64_t value)
{
	return value == (int32_t)value;
}

/* Zeroed memory that costs nothing until it is touched, away from the program's. NULL if none. */
void *memory_reserve(size_t size);
void memory_release(void *memory, size_t size);

/* Whether a range takes in the session, or what has been reserved. */
bool memory_overlaps(uint64_t start, uint64_t end);

/* For a table that fills from its start: all but the first few pages will be huge ones. */
void *memory_reserve_growing(size_t size);

/* Where in `size` bytes of `memory` such a table should start. It may skip a huge page's worth. */
void *memory_prefer_huge_pages(void *memory, size_t size);

/* One lock guards the code cache, the code map, the thread list and the signal actions. */
void translator_lock(void);
void translator_unlock(void);

/* For a fork's child, or a vfork's parent: frees the lock if `thread`, now gone, was holding it. */
struct thread;
void translator_unlock_for(const struct thread *thread);

const char *path_last_part(const char *path);

/* Writes a folder's name and a number after it, and returns the end. */
char *path_with_number(char *path, const char *folder, unsigned number);

/* These set `path` to what a link or a descriptor refers to, or to "" and return false. */
bool path_of_link(int folder, const char *link, char path[PATH_MAX]);
bool path_of_descriptor(int fd, char path[PATH_MAX]);

_Noreturn void translator_abort(const char *cause);
