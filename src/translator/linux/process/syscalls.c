#include "translator/linux/process/syscalls.h"

#include <linux/sched.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/shm.h>

#include "translator/core/code_watch.h"
#include "translator/core/tool.h"
#include "translator/linux/memory/calls.h"
#include "translator/linux/memory/layout.h"
#include "translator/linux/memory/lazy_pages.h"
#include "translator/linux/memory/limits.h"
#include "translator/linux/memory/page_changes.h"
#include "translator/linux/perf/calls.h"
#include "translator/linux/repeatable.h"
#include "translator/linux/signals.h"

enum {
	SYSCALL_USER_DISPATCH = 59,
	RING_ENTER_EXTENDED = 1 << 3,
};

static long emulate_prctl(struct thread *thread, const struct call *call)
{
	if ((int)call->args[0] == PR_SET_SECCOMP)
		return emulate_seccomp(thread, call);
	if ((int)call->args[0] == SYSCALL_USER_DISPATCH)
		return syscall_refuse(thread, OBSTACLE_SYSTEM_CALL);
	prepare_for_kernel_writes(call);

	long result = guest_syscall(call);

	if ((int)call->args[0] == PR_SET_NAME && !result)
		task_note_own_name(thread, false);
	return result;
}

/* The thread's children may get ids that mean nothing to the rest of the command. */
static long note_namespace(struct thread *thread, const struct call *call)
{
	bool of_pids = call->number == SYS_setns || (call->args[0] & CLONE_NEWPID);
	long result = guest_syscall(call);

	if (!result && of_pids) {
		thread->foreign_ids = true;
		if (thread->record)
			thread->record->foreign_ids = true;
	}
	return result;
}

/* Root lends the session to the user that it is about to become, whose next exec needs it. */
static long change_user(const struct call *call)
{
	uid_t user = (uid_t)call->args[call->number == SYS_setuid ? 0 : 1];
	struct shmid_ds status = { 0 };

	if (user && user != (uid_t)-1 && !kernel_call(SYS_geteuid) &&
	    !kernel_call(SYS_shmctl, process.session_id, IPC_STAT, &status) &&
	    status.shm_segsz == session_size(process.view.sizes)) {
		status.shm_perm.uid = user;
		kernel_call(SYS_shmctl, process.session_id, IPC_SET, &status);
	}
	return guest_syscall(call);
}

/* These calls take a pointer to the mask's address. */
static uint64_t indirect_mask(uint64_t address)
{
	uint64_t mask = 0;

	return address && guest_read(&mask, address, sizeof(mask)) ? mask : 0;
}

/* Where a call has the signal mask that it waits under, or 0. */
static uint64_t wait_mask_of(const struct call *call)
{
	switch (call->number) {
	case SYS_rt_sigsuspend:
		return call->args[0];
	case SYS_ppoll:
		return call->args[3];
	case SYS_epoll_pwait:
	case SYS_epoll_pwait2:
		return call->args[4];
	case SYS_pselect6:
	case SYS_io_pgetevents:
		return indirect_mask(call->args[5]);
	case SYS_io_uring_enter:
		return call->args[3] & RING_ENTER_EXTENDED ? indirect_mask(call->args[4])
							   : (uint64_t)call->args[4];
	default:
		return 0;
	}
}

static long pass_on(struct thread *thread, const struct call *call)
{
	prepare_for_kernel_writes(call);

	uint64_t mask = wait_mask_of(call);

	return mask ? emulate_masked_wait(thread, call, mask) : guest_syscall(call);
}

static long route_process_call(struct thread *thread, struct call *call)
{
	switch (call->number) {
	case SYS_prctl:
		return emulate_prctl(thread, call);
	case SYS_seccomp:
		return emulate_seccomp(thread, call);
	case SYS_unshare:
	case SYS_setns:
		return note_namespace(thread, call);
	case SYS_setuid:
	case SYS_setreuid:
	case SYS_setresuid:
		return change_user(call);
	case SYS_getrlimit:
	case SYS_setrlimit:
	case SYS_prlimit64:
		return emulate_limit(thread, call);
	case SYS_ptrace:
		/* A debugger would see the translator, and not the program. */
		return call->args[0] == PTRACE_TRACEME
			       ? syscall_refuse(thread, OBSTACLE_SYSTEM_CALL)
			       : guest_syscall(call);
	case SYS_personality:
		return (int)call->args[0] != -1 && (call->args[0] & READ_IMPLIES_EXEC)
			       ? syscall_refuse(thread, OBSTACLE_SYSTEM_CALL)
			       : guest_syscall(call);
	case SYS_rseq:
		/* The kernel could not tell that a thread is in a critical section. */
		return -ENOSYS;
	case SYS_mlockall:
		/* Most of the translator's address space is never to be touched. */
		if (call->args[0] & MCL_CURRENT)
			call->args[0] |= MCL_ONFAULT;
		process.locks_memory = true;
		return guest_syscall(call);
	case SYS_userfaultfd:
	case SYS_ioctl:
		return lazy_pages_note_call(call) ? pass_on(thread, call)
						  : syscall_refuse(thread, OBSTACLE_SYSTEM_CALL);
	case SYS_io_setup:
		layout_note_slip();
		return pass_on(thread, call);
	case SYS_write:
		return emulate_write(thread, call);
	default:
		return pass_on(thread, call);
	}
}

static long route_call(struct thread *thread, struct call *call, uint64_t return_address)
{
	switch (call->number) {
	case SYS_mmap:
		return emulate_mmap(thread, call);
	case SYS_mprotect:
	case SYS_pkey_mprotect:
	case SYS_munmap:
	case SYS_mremap:
	case SYS_madvise:
	case SYS_shmat:
	case SYS_shmdt:
		return emulate_memory_change(thread, call);
	case SYS_rt_sigaction:
		return emulate_sigaction(thread, call);
	case SYS_rt_sigprocmask:
		return emulate_sigprocmask(thread, call);
	case SYS_rt_sigreturn:
		return emulate_sigreturn(thread);
	case SYS_sigaltstack:
		return emulate_sigaltstack(thread, call);
	case SYS_fork:
	case SYS_vfork:
	case SYS_clone:
	case SYS_clone3:
		return task_clone(thread, call, return_address);
	case SYS_execve:
	case SYS_execveat:
		return emulate_exec(thread, call);
	case SYS_exit:
	case SYS_exit_group:
		return task_exit(thread, call);
	case SYS_open:
	case SYS_openat:
	case SYS_openat2:
	case SYS_stat:
	case SYS_newfstatat:
	case SYS_statx:
	case SYS_readlink:
	case SYS_readlinkat:
		return emulate_path_call(thread, call);
	default:
		return route_process_call(thread, call);
	}
}

long syscall_perform(struct thread *thread, struct call *call, uint64_t return_address)
{
	return process.settings.own_events
		       ? own_events_route(thread, call, return_address, route_call)
		       : route_call(thread, call, return_address);
}

static long route_in_turn(struct thread *thread, struct call *call, uint64_t return_address)
{
	return task_of(thread)->runner ? repeatable_route(thread, call, return_address)
				       : syscall_perform(thread, call, return_address);
}

long syscall_route(struct thread *thread, struct call *call, uint64_t return_address)
{
	if (!process.wants.kernel_work)
		return route_in_turn(thread, call, return_address);

	const struct call asked = *call; /* routing may change it */
	enum kernel_job job = call_job(call);
	long result = route_in_turn(thread, call, return_address);
	struct kernel_work work = call_work(asked.number, job, result);

	if (!kernel_failed(result))
		page_changes_tell(&asked, (uint64_t)result);
	if (work.job || work.bytes_copied)
		TOOLS_TELL(kernel_worked, thread, work);
	return result;
}

bool syscall_must_repeat(long result)
{
	return result == SYSCALL_NOT_STARTED ||
	       (result == -EFAULT && code_watch_give_up(0, UINT64_MAX));
}
