/* The routines of switch.S that only this folder knows of, and what they know of the core. */
#pragma once

#define THREAD_REGISTERS 0
#define THREAD_FLAGS 256
#define THREAD_RESUME 264
#define THREAD_SELF 272
#define THREAD_EXIT 280
#define THREAD_PENDING 284
#define INTERRUPTED 1
#define NOT_STARTED (-512)

#ifndef __ASSEMBLER__
#include "translator/linux/arch.h"

_Static_assert(offsetof(struct thread, flags) == THREAD_FLAGS &&
		       offsetof(struct thread, resume) == THREAD_RESUME &&
		       offsetof(struct thread, self) == THREAD_SELF &&
		       offsetof(struct thread, exit) == THREAD_EXIT &&
		       offsetof(struct thread, pending) == THREAD_PENDING &&
		       EXIT_INTERRUPTED == INTERRUPTED && SYSCALL_NOT_STARTED == NOT_STARTED,
	       "switch.S has these as numbers");

/* The first thing to run: until it has, no pointer in static data is right. */
void relocate_self(void);

/* Translated code jumps here: it saves the registers, calls dispatch() and goes back. */
void leave_cache(void);

/* The way back. A signal that lands in it starts the dispatcher again. */
extern const char enter_cache[], enter_cache_end[];

/* Between these, guest_syscall() has seen no signal pending and has not yet made the call. */
extern const char guest_syscall_check[], guest_syscall_instruction[];

/* Like guest_copy(), these give false on a fault. */
bool guest_xrstor(const void *area, uint64_t features);
bool guest_fxrstor(const void *area);
extern const char guest_access[], guest_access_end[], guest_access_failed[];
#endif
