/*
 * What the translator has in place of libc. The program owns thread-local storage, the vector
 * registers and the heap, so there are only a few string functions, and the kernel.
 */
#pragma once

#include <string.h>

#include "soft/abi/exec.h"
#include "soft/abi/kernel_call.h"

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
	uint64_t vdso;
	char *const *argv;     /* until the program's stack is built */
	uint64_t entry;        /* the program's, until it is reached */
	uint64_t loader_start; /* this and the next: the dynamic loader's image, or 0 */
	uint64_t loader_end;
	_Atomic bool locks_memory;
	bool keeps_code; /* its translations are of no use to another process, nor theirs to it */
	_Atomic bool pages_may_wait; /* see run_touch_page() */

	/* What the tools have asked for. */
	struct {
		bool file_names;    /* mapping.file */
		bool data_mappings; /* to hear of files that are not mapped as code */
		bool fatal_signals; /* to hear of every signal that ends a process */
		bool side_band;     /* to tell of tasks, for which it asks for their parents */
		_Atomic bool trace; /* the trace_head and the thread_data of each thread */
		bool kernel_work;   /* to hear what system calls have done, to pages too */
		bool requests;      /* valgrind's client requests, which otherwise do nothing */
		bool marks;         /* with those, the marks of <tally/region.h> */
	} wants;
};

extern struct process process;

/* It is read first, so that threads do not fight over the line. */
static inline void note_variation(enum variation variation)
{
	if (!(process.view.shared->variations >> variation & 1))
		process.view.shared->variations |= 1U << variation;
}

/* Every bit of `key` bears on every bit of the result, so aligned keys spread as well as any. */
static inline uint32_t hash_of(uint64_t key)
{
	key *= HASH_MULTIPLIER;
	return (uint32_t)((key ^ key >> 32) * HASH_MULTIPLIER >> 32);
}

static inline uint64_t page_down(uint64_t address)
{
	return address & -(uint64_t)PAGE_BYTES;
}

static inline uint64_t page_up(uint64_t address)
{
	return page_down(address + PAGE_BYTES - 1);
}

static inline bool fits_int32(int64_t value)
{
	return value == (int32_t)value;
}

/* Zeroed memory that costs nothing until it is touched, away from the program's. NULL if none. */
void *memory_reserve(size_t size);
void memory_release(void *memory, size_t size);

/* The same, near `hint`. */
void *memory_map(uint64_t hint, size_t size, int protection);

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

_Noreturn void translator_abort(const char *cause);
