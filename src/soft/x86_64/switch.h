/* The routines of switch.S, and the parts of struct thread that they know. */
#pragma once

#define THREAD_REGISTERS 0
#define THREAD_FLAGS 128
#define THREAD_RESUME 136
#define THREAD_SELF 144
#define THREAD_EXIT 152
#define THREAD_PENDING 156

/* Why translated code was left: the low bits of thread.exit. The rest is an argument. */
#define EXIT_NONE 0        /* it has not run yet */
#define EXIT_INTERRUPTED 1 /* a signal came at thread.resume */
#define EXIT_MISS 2        /* no entry was found for the address in TARGET */
#define EXIT_TAKEN 3       /* this and the next: an unlinked jump of the block with that number */
#define EXIT_NEXT 4
#define EXIT_ALONE 5    /* this and the rest give an offset in the cache: a lone block ended */
#define EXIT_STALE 6    /* the program has changed the block's code */
#define EXIT_OVERFLOW 7 /* a counter ran out */
#define EXIT_KIND_BITS 3

/* Results of guest_syscall(), taken from those that the kernel never lets out. */
#define SYSCALL_NOT_STARTED (-512) /* a signal came first */
#define SYSCALL_RESTARTED (-513)   /* a signal came during it, and it is to be made again */
#define SYSCALL_JUMPED (-514)      /* it has set all the registers itself */

#ifndef __ASSEMBLER__
#include "base/macros.h"

struct thread;

struct call {
	long args[6];
	long number;
};

/* Translated code jumps here: it saves the registers, calls dispatch() and goes back. */
void leave_cache(void);

/* The way back. A signal that lands in it starts the dispatcher again. */
extern const char enter_cache[], enter_cache_end[];

/* Drops whatever is on the thread's stack and calls dispatch(). */
_Noreturn void restart_dispatcher(void);

/* Calls `function` on the thread's own stack. */
_Noreturn void call_on_stack(struct thread *thread, void (*function)(struct thread *));

/* Gives the processor to the program for good, at `address`. */
_Noreturn void enter_native(struct thread *thread, uint64_t address);

/* A system call that does not start once a signal is pending, and so cannot sleep on one. */
long guest_syscall(const struct call *call);
extern const char guest_syscall_check[], guest_syscall_instruction[], guest_syscall_return[];

/* A system call that forks. The new task calls thread_begin(child, its stack or 0). */
long clone_syscall(const struct call *call, struct thread *child);

/* These touch the program's memory, and give false or -1 on a fault. */
bool guest_copy(void *to, const void *from, size_t size);
long guest_string_length(const char *string);
bool guest_xrstor(const void *area, uint64_t features);
bool guest_fxrstor(const void *area);
extern const char guest_access[], guest_access_end[], guest_access_failed[];

void return_from_handler(void);

/* Clears `in_use` and ends the thread without touching its memory again. */
_Noreturn void exit_thread(long status, _Atomic bool *in_use);
#endif
