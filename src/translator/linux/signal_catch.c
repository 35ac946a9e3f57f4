/* The translator's one signal handler. It may interrupt anything, so it takes no lock. */
#include <sys/mman.h>

#include "translator/core/cache.h"
#include "translator/linux/signals.h"

/* A signal of a fault's kind, sent while it cannot be taken, goes back to the kernel to wait. */
static void put_back(const struct thread *thread, siginfo_t *info, uint64_t *mask)
{
	*mask |= SIGNAL_BIT(info->si_signo);
	if (info->si_code == SI_TKILL)
		kernel_call(SYS_rt_tgsigqueueinfo, thread->pid, thread->tid, info->si_signo, info);
	else if (kernel_call(SYS_rt_sigqueueinfo, thread->pid, info->si_signo, info))
		kernel_call(SYS_kill, thread->pid, info->si_signo);
}

static bool must_wait(const struct thread *thread, int number)
{
	const struct task_signals *signals = &task_of(thread)->signals;
	uint64_t blocked = signals->waiting ? signals->wait_mask : signals->blocked_faults;

	return (SIGNAL_BIT(number) & FAULT_SIGNALS) &&
	       (thread->pending || (blocked & SIGNAL_BIT(number)));
}

void signal_catch(int number, siginfo_t *info, void *context)
{
	struct thread *thread = thread_current();
	ucontext_t *interrupted = context;
	uint64_t *mask = (void *)&interrupted->uc_sigmask;
	bool fault = signal_is_fault(info);

	if (fault && !cache_holds(arch_interrupted_pc(interrupted))) {
		if (!arch_survive_fault(interrupted))
			translator_abort("the translator has crashed; unless the program overwrote "
					 "its memory, please report this");
		thread->access_fault = number;
		return;
	}
	if (!fault && must_wait(thread, number)) {
		put_back(thread, info, mask);
		return;
	}
	task_of(thread)->signals.info = *info;
	task_of(thread)->signals.mask = *mask;
	thread->pending = number;
	*mask = ALL_BUT_FAULTS;
	arch_take_signal(thread, interrupted);
}

void system_raise(struct thread *thread, struct fault fault)
{
	struct task_signals *signals = &task_of(thread)->signals;

	if (!signals_block(thread, ALL_BUT_FAULTS) || thread->pending)
		return;
	thread->pending = fault.signal;
	memset(&signals->info, 0, sizeof(signals->info));
	signals->info.si_signo = fault.signal;
	signals->info.si_code = fault.code;
	signals->info.si_addr = (void *)fault.address;
	arch_note_fault(thread, fault);
}

void system_note_interruption(struct thread *thread, uint64_t address)
{
	siginfo_t *info = &task_of(thread)->signals.info;

	if ((uint64_t)info->si_addr == address && signal_is_fault(info))
		info->si_addr = (void *)thread->pc;
}

struct refusal system_refuse_fetch(uint64_t address)
{
	if (linux_abi.kernel_page && page_down(address) == linux_abi.kernel_page)
		return (struct refusal){ .obstacle = OBSTACLE_SYSTEM_CALL };
	if (!arch_is_address(address))
		return (struct refusal){ .fault = PROTECTION_FAULT };

	bool mapped = !kernel_call(SYS_msync, page_down(address), PAGE_BYTES, MS_ASYNC);

	return (struct refusal){ .fault = { SIGSEGV, mapped ? SEGV_ACCERR : SEGV_MAPERR,
					    address } };
}
