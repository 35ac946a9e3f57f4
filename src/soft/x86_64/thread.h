/* The translator's state for one thread. %gs points to it, and its counters follow it. */
#pragma once

#include <signal.h>

#include "soft/x86_64/runtime.h"
#include "soft/x86_64/switch.h"

/* In the order of their encoding. */
enum reg {
	RAX,
	RCX,
	RDX,
	RBX,
	RSP,
	RBP,
	RSI,
	RDI,
	R8,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15,
	REGISTER_COUNT,
	NO_REGISTER = REGISTER_COUNT,
	/* It carries an indirect branch's target. Programs seldom wait for it to be restored. */
	TARGET = R11,
};

enum {
	SIGNAL_COUNT = 64,
	RING_SIZE = 8192,
	DELAYED_SAMPLE_LIMIT = 8,
	TRAP_FLAG = 1 << 8,
	THREAD_STACK_BYTES = 192 << 10,
	HANDLER_STACK_BYTES = 64 << 10,
};

/* As rt_sigaction() takes it. */
struct action {
	uint64_t handler;
	uint64_t flags;
	uint64_t restorer;
	uint64_t mask;
};

/* What a process believes of itself. One made by vfork has its own, in its parent's memory. */
struct process_view {
	struct action actions[SIGNAL_COUNT + 1];
	struct memory_limit limits[2];
	bool native; /* the actions are the kernel's now, and each thread is to go native */
};

struct thread_signals {
	uint64_t blocked_faults; /* which the kernel must go on delivering */
	uint64_t wait_mask;      /* of the sigsuspend() or the like that is under way */
	bool waiting;
	stack_t stack;
	int access_fault; /* why guest_read() or the like last failed */

	/* The one that thread.pending announces. */
	siginfo_t info;
	uint64_t mask; /* the kernel's, when it came */
	uint64_t error_code;
	uint64_t trap_number;
	uint64_t fault_address;
};

/* How a thread came to be; all zeroes for a program's first. */
struct birth {
	uint64_t flags; /* of clone() */
	pid_t parent_pid;
	pid_t parent_tid;
	uint64_t pc;
};

struct thread_sampling {
	struct window *windows; /* for each site and sampler */
	uint64_t random;
	struct pace {
		uint64_t period;
		uint64_t fired;
		uint64_t since_review;
		int64_t debt;    /* samples that the true count calls for, less those taken */
		uint64_t events; /* this and `time`: when the period was last set */
		uint64_t time;
	} paces[SESSION_SAMPLER_LIMIT];
	struct delayed_sample {
		uint32_t sampler;
		uint32_t branches_left;
		uint64_t period;
	} delayed[DELAYED_SAMPLE_LIMIT];
	size_t delayed_count;
};

struct thread {
	uint64_t registers[REGISTER_COUNT];
	uint64_t flags;
	uint64_t resume; /* in the cache */
	struct thread *self;
	uint32_t exit;
	volatile int pending; /* a signal that awaits delivery; all others are blocked meanwhile */

	uint64_t spills[REGISTER_COUNT]; /* the program's values of registers that translated code
					    borrows */
	void (*leave)(void);
	uint32_t ring_head;
	uint32_t last_indirect; /* the block whose branch is being looked up, or 0 */

	uint64_t pc;           /* the program's; valid only outside the cache */
	_Atomic bool in_cache; /* it may be using translated code or its records */
	enum obstacle obstacle;
	pid_t pid;
	pid_t tid;
	struct birth birth;
	bool foreign_ids;
	struct session_thread *record; /* NULL if there was none left */
	uint64_t releases_seen;        /* see code_watch_explains_fault() */
	uint64_t hooked_pc;            /* a trigger has fired here, and the code has not run yet */
	uint64_t hooked_sp;
	struct awaited_return *awaited_returns;
	struct {
		int fd;
		pid_t tid;
	} renaming; /* an open /proc/PID/task/TID/comm */
	void *exec_scratch;
	size_t exec_scratch_size;
	struct process_view *view;
	struct thread_signals signals;
	struct thread_sampling sampling;

	/* What follows is kept when the memory is reused for another thread. */
	_Atomic bool in_use;
	struct thread *next;
	struct process_view own_view; /* of a process that shares only memory */
	uint64_t ring_from[RING_SIZE];
	uint64_t ring_to[RING_SIZE];
} __attribute__((aligned(PAGE_BYTES)));

_Static_assert(offsetof(struct thread, flags) == THREAD_FLAGS, "see switch.h");
_Static_assert(offsetof(struct thread, resume) == THREAD_RESUME, "see switch.h");
_Static_assert(offsetof(struct thread, self) == THREAD_SELF, "see switch.h");
_Static_assert(offsetof(struct thread, exit) == THREAD_EXIT, "see switch.h");
_Static_assert(offsetof(struct thread, pending) == THREAD_PENDING, "see switch.h");

/* All threads of this address space, in use or not, through `next`. Under the lock. */
extern struct thread *thread_list;

static inline struct thread *thread_current(void)
{
	struct thread *thread;

	__asm__ volatile("mov %%gs:%c1, %0" : "=r"(thread) : "i"(THREAD_SELF));
	return thread;
}

/* NULL without memory. Under the lock, but for the first. */
struct thread *thread_create(void);

/* Makes `thread` the calling task's: its %gs, its ids and the stack for catching signals. */
void thread_adopt(struct thread *thread);

/* Frees what the thread has gathered, so that its struct can be used again. */
void thread_clear(struct thread *thread);

/* fork(), vfork(), clone() and clone3(). `return_address` is where both tasks go on. */
long thread_clone(struct thread *thread, const struct call *call, uint64_t return_address);
_Noreturn void thread_begin(struct thread *thread, uint64_t stack);

/* exit() and exit_group(). They return only if a signal came first. */
long thread_exit(struct thread *thread, const struct call *call);

/* Tells tally that the thread, or all of its process, is about to end. */
void thread_report_end(struct thread *thread, bool whole_process);

/* Copy to and from the program's memory; false on a fault. Not under the lock, for writing. */
bool guest_read(void *to, uint64_t address, size_t size);
bool guest_write(uint64_t address, const void *from, size_t size);
