/*
 * Noticing stores to code. A writable page is made read-only while it has translations, and the
 * fault discards them. Where that cannot work, or faults keep coming, blocks check themselves.
 */
#pragma once

#include "translator/core/code_map.h"
#include "translator/core/thread.h"

enum code_kind {
	CODE_NONE,    /* not executable */
	CODE_GUARDED, /* a change will be noticed */
	CODE_CHECKED,
};

/* These three are called under the lock. The first comes before code is read from a page. */
enum code_kind code_watch_page(uint64_t address);
void code_watch_forget(struct mapping mapping);
void code_watch_give_up_all(void);

/* Whether a write fault may be the translator's doing, so that the store should be tried again. */
bool code_watch_explains_fault(struct thread *thread, uint64_t address);

/* Makes pages writable for good, for the kernel to write to. True if any was not. */
bool code_watch_give_up(uint64_t address, uint64_t size);

bool code_watch_has_guards(void);

/*
 * The kernel writes to a thread's stack as the thread ends, so one that is executable is checked.
 */
void code_watch_give_up_stack(uint64_t sp);

/* Which code may change without a fault, and so has to check itself. Each takes in the last. */
enum distrust {
	DISTRUST_NONE,
	DISTRUST_WRITABLE,
	DISTRUST_ANONYMOUS,
	DISTRUST_ALL,
};

/* For the rest of the program's life. */
void code_watch_distrust(enum distrust level);

/* Writable code in this range is never to be guarded again. */
void code_watch_distrust_range(uint64_t start, uint64_t end);
