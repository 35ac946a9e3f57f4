/* The translator's one signal handler. It may interrupt anything, so it takes no lock. */
#include <sys/mman.h>
#include <ucontext.h>

#include "soft/x86_64/cache.h"
#include "soft/x86_64/signals.h"

enum {
	TRAP_INVALID_OPCODE = 6,
	TRAP_PROTECTION = 13,
	TRAP_PAGE_FAULT = 14,
	FAULT_PRESENT = 1,
	FAULT_USER_FETCH = 0x14,
};

static bool lies_in(uint64_t address, const char *start, const char *end)
{
	return address >= (uint64_t)start && address < (uint64_t)end;
}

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
	const struct thread_signals *signals = &thread->signals;
	uint64_t blocked = signals->waiting ? signals->wait_mask : signals->blocked_faults;

	return (SIGNAL_BIT(number) & FAULT_SIGNALS) &&
	       (thread->pending || (blocked & SIGNAL_BIT(number)));
}

/* Anywhere but in these places, the thread is on its way to a test of `pending`. */
static void steer(struct thread *thread, greg_t *registers)
{
	uint64_t address = registers[REG_RIP];

	if (lies_in(address, guest_syscall_check, guest_syscall_instruction + 1)) {
		registers[REG_RAX] = registers[REG_RCX] ? SYSCALL_RESTARTED : SYSCALL_NOT_STARTED;
		registers[REG_RIP] = (greg_t)guest_syscall_return;
		return;
	}
	if (cache_holds(address)) {
		registers_from_context(thread, registers);
		thread->resume = address;
	} else if (!lies_in(address, enter_cache, enter_cache_end)) {
		return;
	}
	thread->exit = EXIT_INTERRUPTED;
	registers[REG_RIP] = (greg_t)restart_dispatcher;
	registers[REG_EFL] &= ~TRAP_FLAG;
}

static void survive_own_fault(greg_t *registers)
{
	if (!lies_in(registers[REG_RIP], guest_access, guest_access_end))
		translator_abort("the translator has crashed; unless the program overwrote its "
				 "memory, please report this");
	registers[REG_RIP] = (greg_t)guest_access_failed;
}

void signal_catch(int number, siginfo_t *info, void *context)
{
	struct thread *thread = thread_current();
	ucontext_t *interrupted = context;
	greg_t *registers = interrupted->uc_mcontext.gregs;
	uint64_t *mask = (void *)&interrupted->uc_sigmask;
	bool fault = signal_is_fault(info);

	if (fault && !cache_holds(registers[REG_RIP])) {
		survive_own_fault(registers);
		thread->signals.access_fault = number;
		return;
	}
	if (!fault && must_wait(thread, number)) {
		put_back(thread, info, mask);
		return;
	}
	thread->signals.info = *info;
	thread->signals.mask = *mask;
	thread->signals.error_code = registers[REG_ERR];
	thread->signals.trap_number = registers[REG_TRAPNO];
	thread->signals.fault_address = registers[REG_CR2];
	thread->pending = number;
	*mask = ALL_BUT_FAULTS;
	steer(thread, registers);
}

void signal_raise(struct thread *thread, struct fault fault)
{
	struct thread_signals *signals = &thread->signals;

	if (!signals_block(thread, ALL_BUT_FAULTS) || thread->pending)
		return;
	thread->pending = fault.signal;
	memset(&signals->info, 0, sizeof(signals->info));
	signals->info.si_signo = fault.signal;
	signals->info.si_code = fault.code;
	signals->info.si_addr = (void *)fault.address;
	signals->error_code = 0;
	if (fault.signal == SIGILL) {
		signals->trap_number = TRAP_INVALID_OPCODE;
	} else if (fault.code == SI_KERNEL) {
		signals->trap_number = TRAP_PROTECTION;
	} else {
		signals->trap_number = TRAP_PAGE_FAULT;
		signals->fault_address = fault.address;
		signals->error_code = FAULT_USER_FETCH;
		if (fault.signal == SIGSEGV && fault.code == SEGV_ACCERR)
			signals->error_code |= FAULT_PRESENT;
	}
}

struct fault fault_of_fetch(uint64_t address)
{
	if (!is_canonical(address))
		return PROTECTION_FAULT;

	bool mapped = !kernel_call(SYS_msync, page_down(address), PAGE_BYTES, MS_ASYNC);

	return (struct fault){ SIGSEGV, mapped ? SEGV_ACCERR : SEGV_MAPERR, address };
}
