/* What an architecture does to be Linux to the program: its ABI for calls, signals and threads. */
#pragma once

#include <ucontext.h>

#include "translator/core/arch.h"
#include "translator/linux/task.h"

extern const struct linux_abi {
	const char *platform; /* AT_PLATFORM */
	uint32_t audit_arch;  /* as seccomp sees it */
	uint32_t thread_call; /* the system call that arch_adopt_thread() makes */
	uint32_t red_zone;
	uint64_t kernel_page; /* which the program may call but not read; or 0 */
} linux_abi;

/* Programs and threads. */

/* The one thing here that the architecture calls, with the stack that the kernel made. */
_Noreturn void program_start(char **stack);

/* Before the first thread is made. `frame_size` is AT_MINSIGSTKSZ. */
void arch_start(uint64_t frame_size);

/* Makes `thread` what thread_current() gives. */
bool arch_adopt_thread(struct thread *thread);

/* Sets the registers as an exec leaves them, or as a system call does. */
void arch_begin_program(struct thread *thread, uint64_t pc, uint64_t sp);
void arch_end_syscall(struct thread *thread, uint64_t return_address, long result);

/* Drops whatever is on the thread's stack and calls dispatch(). */
_Noreturn void restart_dispatcher(void);

/* Calls `function` on the thread's own stack. */
_Noreturn void call_on_stack(struct thread *thread, void (*function)(struct thread *));

/* Gives the processor to the program for good. No signal can find the thread after the first. */
void arch_disown_thread(void);
_Noreturn void enter_native(struct thread *thread, uint64_t address);

/* Clears `in_use` and ends the thread without touching its memory again. */
_Noreturn void exit_thread(long status, _Atomic bool *in_use);

/* System calls. */

struct call {
	long args[6];
	long number;
};

/* Results of guest_syscall() and the like, taken from those that the kernel never lets out. */
enum {
	SYSCALL_NOT_STARTED = -512, /* a signal came first */
	SYSCALL_RESTARTED = -513,   /* a signal came during it, and it is to be made again */
	SYSCALL_JUMPED = -514,      /* it has set all the registers itself */
};

/* A system call that does not start once a signal is pending, and so cannot sleep on one. */
long guest_syscall(const struct call *call);
extern const char guest_syscall_return[];

/* A system call that forks. The new task calls task_begin(child, its stack or 0). */
long clone_syscall(const struct call *call, struct thread *child);
_Noreturn void task_begin(struct thread *thread, uint64_t stack);

/* The call cannot be translated, so the program will make it natively. */
static inline long syscall_refuse(struct thread *thread, enum obstacle obstacle)
{
	thread->obstacle = obstacle;
	return SYSCALL_NOT_STARTED;
}

/* Catching signals. */

void return_from_handler(void);
uint64_t arch_interrupted_pc(const ucontext_t *context);

/* Makes guest_copy() or the like fail. False if the fault was not in one of them. */
bool arch_survive_fault(ucontext_t *context);

/* Notes the processor's account of the pending signal, and steers the thread to the dispatcher. */
void arch_take_signal(struct thread *thread, ucontext_t *context);

/* The same account, for a fault that the translator raises. */
void arch_note_fault(struct thread *thread, struct fault fault);
bool arch_fault_was_write(const struct thread *thread);

/* Signal frames. */

struct frame_request {
	const struct action *action;
	uint64_t mask;  /* to restore */
	uint64_t top;   /* the frame goes below this, */
	uint64_t floor; /* and above this */
};

/* False if there is no room for the frame. */
bool arch_enter_handler(struct thread *thread, struct frame_request request);

/* The frame that the stack pointer is at. False if the program has spoilt it. */
bool arch_read_frame(const struct thread *thread, uint64_t *mask, stack_t *stack);
bool arch_leave_handler(struct thread *thread);

/* Whether sigaltstack() may set a stack of this size. */
bool arch_allows_signal_stack(uint64_t size);
