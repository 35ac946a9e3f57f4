/* The program's signal mask: the kernel's, and the faults that it only believes to be blocked. */
#include "translator/linux/signals.h"

static long change_kernel_mask(int how, const uint64_t *mask, uint64_t *old)
{
	return guest_syscall(&(struct call){ { how, (long)mask, (long)old, sizeof(uint64_t) },
					     SYS_rt_sigprocmask });
}

bool signals_block(struct thread *thread, uint64_t mask)
{
	uint64_t old = 0;

	if (change_kernel_mask(SIG_SETMASK, &mask, &old) == SYSCALL_NOT_STARTED)
		return false;
	task_of(thread)->signals.mask = old;
	return true;
}

void signals_unblock(struct thread *thread)
{
	kernel_call(SYS_rt_sigprocmask, SIG_SETMASK, &task_of(thread)->signals.mask, NULL,
		    sizeof(uint64_t));
}

/* blocked_faults changes first, since a signal may come the moment that the mask has changed. */
static long change_mask(struct thread *thread, int how, uint64_t mask, uint64_t *old)
{
	uint64_t before = task_of(thread)->signals.blocked_faults, faults = mask & FAULT_SIGNALS;
	uint64_t for_kernel = how == SIG_UNBLOCK ? mask : mask & ~FAULT_SIGNALS;

	task_of(thread)->signals.blocked_faults = how == SIG_BLOCK     ? before | faults
						  : how == SIG_UNBLOCK ? before & ~faults
								       : faults;

	long result = change_kernel_mask(how, &for_kernel, old);

	if (result)
		task_of(thread)->signals.blocked_faults = before;
	*old |= before;
	return result;
}

bool signals_set_mask(struct thread *thread, uint64_t mask)
{
	uint64_t old = 0;

	return change_mask(thread, SIG_SETMASK, mask, &old) != SYSCALL_NOT_STARTED;
}

long emulate_sigprocmask(struct thread *thread, const struct call *call)
{
	uint64_t new_address = call->args[1], old_address = call->args[2];
	uint64_t mask = 0, old = 0;

	if (call->args[3] != sizeof(mask))
		return -EINVAL;
	if (new_address && !guest_read(&mask, new_address, sizeof(mask)))
		return -EFAULT;

	long result = change_mask(thread, new_address ? (int)call->args[0] : SIG_BLOCK, mask, &old);

	if (!result && old_address && !guest_write(old_address, &old, sizeof(old)))
		return -EFAULT;
	return result;
}

/* A handler that ends the wait runs under the wait's mask, which the kernel does not reveal. */
long emulate_masked_wait(struct thread *thread, const struct call *call, uint64_t mask)
{
	struct task_signals *signals = &task_of(thread)->signals;

	signals->waiting = mask && guest_read(&signals->wait_mask, mask, sizeof(uint64_t));

	long result = guest_syscall(call);

	signals->waiting &= result == -EINTR && thread->pending;
	return result;
}
