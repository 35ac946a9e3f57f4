/*
 * Noticing stores to code. A writable page is made read-only while it has translations, and the
 * fault discards them. Where that cannot work, or faults keep coming, blocks check themselves.
 */
#pragma once

#include "soft/x86_64/code_map.h"
#include "soft/x86_64/thread.h"

enum code_kind {
	CODE_NONE,    /* not executable */
	CODE_GUARDED, /* a change will be noticed */
	CODE_CHECKED,
};

/* These three are called under the lock. The first comes before code is read from a page. */
enum code_kind code_watch_page(uint64_t address);
void code_watch_forget(struct region region);
void code_watch_give_up_all(void);

/* Whether a write fault may be the translator's doing, so that the store should be tried again. */
bool code_watch_explains_fault(struct thread *thread, uint64_t address);

/* Makes pages writable for good, for the kernel to write to. True if any was not. */
bool code_watch_give_up(uint64_t address, uint64_t size);

bool code_watch_has_guards(void);

/* The kernel writes to a thread's stack as the thread ends, so one that is executable is checked.
 */
void code_watch_give_up_stack(uint64_t sp);

/* The program can now write to any of its code, through /proc/self/mem. */
void code_watch_check_everything(void);
