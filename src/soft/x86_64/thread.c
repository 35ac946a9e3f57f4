/* The lives of threads and processes. */
#include "soft/x86_64/thread.h"

#include <asm/prctl.h>
#include <linux/sched.h>

#include "soft/x86_64/code_watch.h"
#include "soft/x86_64/counters.h"
#include "soft/x86_64/report.h"
#include "soft/x86_64/ring.h"
#include "soft/x86_64/sampler.h"
#include "soft/x86_64/signals.h"
#include "soft/x86_64/syscalls.h"
#include "soft/x86_64/triggers.h"

struct thread *thread_list;

bool guest_read(void *to, uint64_t address, size_t size)
{
	return guest_copy(to, (const void *)address, size);
}

bool guest_write(uint64_t address, const void *from, size_t size)
{
	return guest_copy((void *)address, from, size) ||
	       (code_watch_give_up(address, size) && guest_copy((void *)address, from, size));
}

static struct thread *allocate_thread(void)
{
	size_t stacks = HANDLER_STACK_BYTES + THREAD_STACK_BYTES;
	char *memory = memory_reserve(stacks + sizeof(struct thread) +
				      session_slot_size(process.view.sizes));

	if (!memory)
		return NULL;

	struct thread *thread = (void *)(memory + stacks);

	thread->next = thread_list;
	thread_list = thread;
	return thread;
}

struct thread *thread_create(void)
{
	struct thread *thread = thread_list;

	while (thread && thread->in_use)
		thread = thread->next;
	if (thread)
		thread_clear(thread);
	else
		thread = allocate_thread();
	if (!thread)
		return NULL;
	memset(thread, 0, offsetof(struct thread, in_use));
	thread->self = thread;
	thread->leave = leave_cache;
	thread->in_use = true;
	return thread;
}

void thread_clear(struct thread *thread)
{
	memory_release(TAKE(thread->exec_scratch), thread->exec_scratch_size);
	sampler_clear(thread);
	triggers_clear(thread);
	ring_clear(thread);
}

void thread_adopt(struct thread *thread)
{
	stack_t stack = { .ss_sp = (char *)thread - THREAD_STACK_BYTES - HANDLER_STACK_BYTES,
			  .ss_size = HANDLER_STACK_BYTES };

	if (kernel_call(SYS_arch_prctl, ARCH_SET_GS, thread) ||
	    kernel_call(SYS_sigaltstack, &stack))
		translator_abort("cannot set up a thread: allow arch_prctl and sigaltstack");
	thread->tid = (pid_t)kernel_call(SYS_gettid);
	thread->pid = thread->birth.flags & CLONE_THREAD ? thread->birth.parent_pid : thread->tid;
}

/* False if they cannot be read, and then the call is sure to fail. */
static bool read_clone_flags(const struct call *call, uint64_t *flags)
{
	switch (call->number) {
	case SYS_fork:
		*flags = 0;
		return true;
	case SYS_vfork:
		*flags = CLONE_VM | CLONE_VFORK;
		return true;
	case SYS_clone:
		*flags = (uint32_t)call->args[0];
		return true;
	default:
		return guest_read(flags, call->args[0], sizeof(*flags));
	}
}

static void inherit(struct thread *child, const struct thread *parent, uint64_t flags)
{
	memcpy(child->registers, parent->registers, sizeof(child->registers));
	child->flags = parent->flags;
	child->foreign_ids = parent->foreign_ids;
	child->view = parent->view;
	child->signals = parent->signals;
	if (!(flags & CLONE_VFORK))
		child->signals.stack = (stack_t){ 0 };
	if (!(flags & CLONE_SIGHAND)) {
		child->own_view = *parent->view;
		child->view = &child->own_view;
	}
}

static long clone_sharing_memory(struct thread *parent, const struct call *call, struct birth birth)
{
	translator_lock();

	struct thread *child = thread_create();

	if (child)
		inherit(child, parent, birth.flags);
	translator_unlock();
	if (!child)
		return -ENOMEM;
	child->birth = birth;

	long result = clone_syscall(call, child);

	if (result < 0 || (birth.flags & CLONE_VFORK)) {
		translator_unlock_for(child);
		child->in_cache = false;
		child->in_use = false;
	}
	return result;
}

/* The child is a copy of the parent's thread. The lock keeps it from copying a change half made. */
static long clone_copying_memory(struct thread *thread, const struct call *call, struct birth birth)
{
	struct birth own = thread->birth;

	thread->birth = birth;
	translator_lock();

	long result = clone_syscall(call, thread);

	translator_unlock();
	thread->birth = own;
	return result;
}

long thread_clone(struct thread *thread, const struct call *call, uint64_t return_address)
{
	struct birth birth = { 0, thread->pid, thread->tid, return_address };

	if (!read_clone_flags(call, &birth.flags))
		return -EFAULT;
	prepare_for_kernel_writes(call);
	if (!signals_block(thread, EVERY_SIGNAL))
		return SYSCALL_NOT_STARTED;

	long result = birth.flags & CLONE_VM ? clone_sharing_memory(thread, call, birth)
					     : clone_copying_memory(thread, call, birth);

	signals_unblock(thread);
	return result;
}

static void forget_other_threads(struct thread *survivor)
{
	for (struct thread *thread = thread_list; thread; thread = thread->next) {
		thread->in_use = thread == survivor;
		thread->in_cache = false;
	}
	translator_unlock_for(survivor);
	sampler_clear(survivor);
	signals_keep_actions(survivor);
}

void thread_begin(struct thread *thread, uint64_t stack)
{
	thread_adopt(thread);
	if (!(thread->birth.flags & CLONE_VM))
		forget_other_threads(thread);
	if (thread->birth.flags & CLONE_CLEAR_SIGHAND)
		signals_forget_handlers(thread);
	if (thread->birth.flags & CLONE_NEWPID)
		thread->foreign_ids = true;
	if (stack)
		thread->registers[RSP] = stack;
	syscall_return(thread, thread->birth.pc, 0);
	counters_start(thread, 0);
	report_task(thread, MESSAGE_FORK);
	if (stack)
		code_watch_give_up_stack(stack);
	signals_unblock(thread);
	thread->exit = EXIT_NONE;
	restart_dispatcher();
}

void thread_report_end(struct thread *thread, bool whole_process)
{
	if (!process.settings.messages)
		return;
	translator_lock();
	sampler_finish(thread);
	for (struct thread *other = thread_list; other; other = other->next)
		if (other == thread ||
		    (whole_process && other->in_use && other->pid == thread->pid))
			report_task(other, MESSAGE_EXIT);
	translator_unlock();
}

long thread_exit(struct thread *thread, const struct call *call)
{
	bool whole_process = call->number == SYS_exit_group;

	if (!signals_block(thread, ALL_BUT_FAULTS))
		return SYSCALL_NOT_STARTED;
	thread_report_end(thread, whole_process);
	kernel_call(SYS_rt_sigprocmask, SIG_SETMASK, &(uint64_t){ EVERY_SIGNAL }, NULL,
		    sizeof(uint64_t));
	counters_stop(thread);
	if (whole_process)
		return kernel_call(SYS_exit_group, call->args[0]);

	/* The parent of a vfork frees the child's memory. */
	_Atomic bool ignored;

	exit_thread(call->args[0], thread->birth.flags & CLONE_VFORK ? &ignored : &thread->in_use);
}
