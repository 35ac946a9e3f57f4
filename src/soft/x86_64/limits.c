/*
 * The program's limits on memory. The translator's tables take much address space and little
 * memory, so the kernel is given a limit that is larger by their size.
 */
#include <sys/resource.h>

#include "soft/x86_64/syscalls.h"

static rlim_t raised(rlim_t limit, int resource)
{
	uint64_t allowance = process.private_bytes;

	if (resource == RLIMIT_AS)
		allowance += process.other_bytes;
	return limit + MIN(allowance, RLIM_INFINITY - limit);
}

static long set_limit(int resource, struct memory_limit *known, struct rlimit wanted)
{
	struct rlimit old = { 0 };

	kernel_call(SYS_prlimit64, 0, resource, NULL, &old);

	struct rlimit real = { raised(wanted.rlim_cur, resource),
			       raised(wanted.rlim_max, resource) };

	if (wanted.rlim_cur > wanted.rlim_max)
		return -EINVAL;

	/* Only an attempt to raise the hard limit may need the right to. */
	if (wanted.rlim_max <= (known->is_set ? known->hard : old.rlim_max))
		real.rlim_max = MIN(real.rlim_max, old.rlim_max);
	real.rlim_cur = MIN(real.rlim_cur, real.rlim_max);

	long result = kernel_call(SYS_prlimit64, 0, resource, &real, NULL);

	if (!result)
		*known = (struct memory_limit){ true, wanted.rlim_cur, wanted.rlim_max };
	return result;
}

long emulate_limit(struct thread *thread, const struct call *call)
{
	bool both = call->number == SYS_prlimit64;
	int resource = (int)call->args[both];
	uint64_t new_address = both                            ? call->args[2]
			       : call->number == SYS_setrlimit ? call->args[1]
							       : 0;
	uint64_t old_address = both                            ? call->args[3]
			       : call->number == SYS_getrlimit ? call->args[1]
							       : 0;
	pid_t pid = both ? (pid_t)call->args[0] : 0;

	if ((resource != RLIMIT_AS && resource != RLIMIT_DATA) || (pid && pid != thread->pid))
		return guest_syscall(call);

	struct memory_limit *known = &thread->view->limits[resource == RLIMIT_AS];
	struct rlimit wanted, old = { known->soft, known->hard };
	long result = known->is_set ? 0 : kernel_call(SYS_prlimit64, 0, resource, NULL, &old);

	if (!result && new_address)
		result = guest_read(&wanted, new_address, sizeof(wanted))
				 ? set_limit(resource, known, wanted)
				 : -EFAULT;
	if (!result && old_address && !guest_write(old_address, &old, sizeof(old)))
		return -EFAULT;
	return result;
}
