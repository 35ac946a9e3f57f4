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
	ADDRESS_BITS = 47,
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

void signal_raise(struct thread *thread, int number, int code, uint64_t address)
{
	struct thread_signals *signals = &thread->signals;

	if (!signals_block(thread, ALL_BUT_FAULTS) || thread->pending)
		return;
	thread->pending = number;
	memset(&signals->info, 0, sizeof(signals->info));
	signals->info.si_signo = number;
	signals->info.si_code = code;
	signals->info.si_addr = (void *)address;
	signals->error_code = 0;
	signals->trap_number = number == SIGILL ? TRAP_INVALID_OPCODE : TRAP_PROTECTION;
	if (number == SIGSEGV && code != SI_KERNEL) {
		signals->error_code = FAULT_USER_FETCH | (code == SEGV_ACCERR ? FAULT_PRESENT : 0);
		signals->trap_number = TRAP_PAGE_FAULT;
		signals->fault_address = address;
	}
}

void signal_raise_for_fetch(struct thread *thread, int number, uint64_t address)
{
	int64_t top = (int64_t)address >> ADDRESS_BITS;

	if (number == SIGILL)
		signal_raise(thread, number, ILL_ILLOPN, address);
	else if (top != 0 && top != -1)
		signal_raise(thread, number, SI_KERNEL, 0);
	else if (kernel_call(SYS_msync, page_down(address), PAGE_BYTES, MS_ASYNC))
		signal_raise(thread, number, SEGV_MAPERR, address);
	else
		signal_raise(thread, number, SEGV_ACCERR, address);
}
