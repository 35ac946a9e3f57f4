/* The lives of threads and processes. */
#include <linux/sched.h>
#include <sys/prctl.h>

#include "translator/core/code_watch.h"
#include "translator/core/tool.h"
#include "translator/linux/memory/calls.h"
#include "translator/linux/perf/calls.h"
#include "translator/linux/process/syscalls.h"
#include "translator/linux/repeatable.h"
#include "translator/linux/signals.h"

void task_adopt(struct thread *thread)
{
	const struct origin *origin = &task_of(thread)->origin;
	stack_t stack = { .ss_sp = (char *)thread - THREAD_STACK_BYTES - HANDLER_STACK_BYTES,
			  .ss_size = HANDLER_STACK_BYTES };

	if (!arch_adopt_thread(thread) || kernel_call(SYS_sigaltstack, &stack))
		translator_abort("cannot set up a thread: allow arch_prctl and sigaltstack");
	thread->tid = (pid_t)kernel_call(SYS_gettid);
	thread->pid = origin->flags & CLONE_THREAD ? origin->parent_pid : thread->tid;
}

/* False if they cannot be read, and then the call is sure to fail. */
static bool read_clone(const struct call *call, struct origin *origin)
{
	struct clone_args args = { 0 };

	if (call->number == SYS_vfork)
		args.flags = CLONE_VM | CLONE_VFORK;
	if (call->number == SYS_clone)
		args = (struct clone_args){ .flags = (uint32_t)call->args[0],
					    .parent_tid = call->args[2],
					    .child_tid = call->args[3] };
	if (call->number == SYS_clone3 &&
	    !guest_read(&args, call->args[0], offsetof(struct clone_args, exit_signal)))
		return false;
	origin->flags = args.flags;
	origin->parent_tid_at = args.parent_tid;
	origin->child_tid_at = args.child_tid;
	return true;
}

uint64_t task_clone_flags(const struct call *call)
{
	struct origin origin;

	return read_clone(call, &origin) ? origin.flags : 0;
}

static void inherit(struct thread *child, const struct thread *parent, struct origin origin)
{
	struct task *task = task_of(child);

	memcpy(child->registers, parent->registers, sizeof(child->registers));
	child->flags = parent->flags;
	child->foreign_ids = parent->foreign_ids;
	memory_release(task->exec_scratch, task->exec_scratch_size);
	memset(task, 0, offsetof(struct task, own_view));
	task->origin = origin;
	task->view = task_of(parent)->view;
	task->signals = task_of(parent)->signals;
	if (!(origin.flags & CLONE_VFORK))
		task->signals.stack = (stack_t){ 0 };
	if (!(origin.flags & CLONE_SIGHAND)) {
		task->own_view = *task->view;
		task->view = &task->own_view;
	}
}

static long clone_sharing_memory(struct thread *parent, const struct call *call,
				 struct origin origin)
{
	translator_lock();

	struct thread *child = thread_create();

	if (child) {
		inherit(child, parent, origin);
		TOOLS_TELL(bearing, parent, child, !(origin.flags & CLONE_THREAD));
	}
	translator_unlock();
	if (!child)
		return syscall_refuse(parent, OBSTACLE_RESOURCES);

	long result = clone_syscall(call, child);

	if (result < 0 || (origin.flags & CLONE_VFORK)) {
		TOOLS_TELL(bereft, child);
		translator_unlock_for(child);
		child->in_cache = false;
		child->in_use = false;
	}
	return result;
}

/* The child is a copy of the parent's thread. The lock keeps it from copying a change half made. */
static long clone_copying_memory(struct thread *thread, const struct call *call,
				 struct origin origin)
{
	struct origin own = task_of(thread)->origin;

	task_of(thread)->origin = origin;
	translator_lock();

	long result = clone_syscall(call, thread);

	translator_unlock();
	task_of(thread)->origin = own;
	return result;
}

static long make_task(struct thread *thread, const struct call *call, struct origin origin)
{
	origin.number = own_events_expect_child(thread, origin.flags);

	long result = origin.flags & CLONE_VM ? clone_sharing_memory(thread, call, origin)
					      : clone_copying_memory(thread, call, origin);

	own_events_note_child(thread, &origin, result);
	return result;
}

long task_clone(struct thread *thread, const struct call *call, uint64_t return_address)
{
	struct origin origin = { 0, thread->pid, thread->tid, return_address };

	if (!read_clone(call, &origin))
		return -EFAULT;
	prepare_for_new_task(&origin);
	if (!signals_block(thread, EVERY_SIGNAL))
		return SYSCALL_NOT_STARTED;

	long result = -EAGAIN;

	if (repeatable_bear(thread, &origin))
		result = repeatable_borne(thread, &origin, make_task(thread, call, origin));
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
	signals_keep_actions(survivor);
}

void task_begin(struct thread *thread, uint64_t stack)
{
	struct origin origin = task_of(thread)->origin;
	struct birth birth = { origin.parent_pid, origin.parent_tid, !(origin.flags & CLONE_VM),
			       !(origin.flags & CLONE_THREAD), stack };

	task_adopt(thread);
	if (birth.is_copy)
		forget_other_threads(thread);
	if (origin.flags & CLONE_CLEAR_SIGHAND)
		signals_forget_handlers(thread);
	if (origin.flags & CLONE_NEWPID)
		thread->foreign_ids = true;
	if (stack)
		thread->registers[arch_roles.stack_pointer] = stack;
	arch_end_syscall(thread, origin.pc, 0);
	thread_register(thread, origin.number);
	repeatable_born(thread);
	TOOLS_TELL(attach, thread);
	TOOLS_TELL(born, thread, birth);
	if (stack)
		code_watch_give_up_stack(stack);
	signals_unblock(thread);
	thread->exit = EXIT_NONE;
	restart_dispatcher();
}

static void announce_name(struct thread *thread, struct session_thread *whom, struct naming *naming)
{
	naming->pid = whom ? whom->pid : thread->pid;
	naming->tid = whom ? whom->tid : thread->tid;
	if (whom)
		memcpy(whom->comm, naming->comm, sizeof(whom->comm));
	TOOLS_TELL(named, thread, naming);
}

void task_note_name(struct thread *thread, struct session_thread *whom, const char comm[16])
{
	struct naming naming = { 0 };

	memcpy(naming.comm, comm, sizeof(naming.comm));
	announce_name(thread, whom, &naming);
}

void task_note_own_name(struct thread *thread, bool by_exec)
{
	struct naming naming = { .by_exec = by_exec };

	kernel_call(SYS_prctl, PR_GET_NAME, naming.comm);
	announce_name(thread, thread->record, &naming);
}

long task_exit(struct thread *thread, const struct call *call)
{
	bool whole_process = call->number == SYS_exit_group;

	if (!signals_block(thread, ALL_BUT_FAULTS))
		return SYSCALL_NOT_STARTED;
	TOOLS_TELL(ending, thread, whole_process ? PROCESS_ENDS : THREAD_ENDS, 0);
	own_events_end(thread, whole_process);
	repeatable_end(thread, whole_process);
	kernel_call(SYS_rt_sigprocmask, SIG_SETMASK, &(uint64_t){ EVERY_SIGNAL }, NULL,
		    sizeof(uint64_t));
	TOOLS_TELL(detach, thread);
	if (whole_process)
		return kernel_call(SYS_exit_group, call->args[0]);

	/* The parent of a vfork frees the child's memory. */
	_Atomic bool ignored;

	exit_thread(call->args[0],
		    task_of(thread)->origin.flags & CLONE_VFORK ? &ignored : &thread->in_use);
}
