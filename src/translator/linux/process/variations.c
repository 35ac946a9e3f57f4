/* Notes the system calls that make counts vary. tools/variations.c does the same for code. */
#include <linux/sched.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "translator/linux/paths.h"
#include "translator/linux/process/syscalls.h"

/* As fstat() gives /dev/random and /dev/urandom. */
enum {
	RANDOM_DEVICE = 1 << 8 | 8,
	URANDOM_DEVICE = 1 << 8 | 9,
};

/* A child starts with a copy of this, or shares it until its exec, and so checks `parent`. */
static struct {
	pid_t parent;
	unsigned count;
} unreaped;

/*
 * glibc's malloc draws one word in each program, into a variable that lies past its code, and no
 * count depends on it. A program's own buffer is on the stack, or below the libraries.
 */
static bool is_for_malloc(const struct thread *thread, const struct call *call)
{
	static bool has_drawn;
	uint64_t buffer = (uint64_t)call->args[0];

	if (has_drawn || call->args[1] != sizeof(uint64_t) || (int)call->args[2] != GRND_NONBLOCK ||
	    buffer < thread->pc ||
	    buffer >= thread->registers[arch_roles.stack_pointer] - linux_abi.red_zone)
		return false;
	has_drawn = true;
	return true;
}

static bool is_random_file(const char *path, int fd)
{
	const char *name = path_last_part(path);
	struct stat status = { 0 };

	if (!strcmp(path, "/proc/sys/kernel/random/uuid"))
		return true;
	return (!strcmp(name, "random") || !strcmp(name, "urandom")) &&
	       !kernel_call(SYS_fstat, fd, &status) && S_ISCHR(status.st_mode) &&
	       (status.st_rdev == RANDOM_DEVICE || status.st_rdev == URANDOM_DEVICE);
}

static bool draws_randomness(const struct thread *thread, const struct call *call, long result)
{
	switch (call->number) {
	case SYS_getrandom:
		return result && !is_for_malloc(thread, call);
	case SYS_open:
		return is_random_file((const char *)call->args[0], (int)result);
	case SYS_openat:
	case SYS_openat2:
		return is_random_file((const char *)call->args[1], (int)result);
	default:
		return false;
	}
}

/* A plain sleep takes the same instructions however long it lasts. */
static bool uses_clock(const struct call *call)
{
	switch (call->number) {
	case SYS_time:
	case SYS_gettimeofday:
	case SYS_clock_gettime:
	case SYS_times:
	case SYS_getrusage:
	case SYS_setitimer:
	case SYS_timer_settime:
	case SYS_timerfd_settime:
		return true;
	case SYS_alarm:
		return (unsigned)call->args[0];
	default:
		return false;
	}
}

static bool has_children(const struct thread *thread)
{
	return unreaped.parent == thread->pid && unreaped.count;
}

/* A parent that only waits for its one child does not race it. */
static bool races_child(const struct thread *thread, const struct call *call, long result)
{
	bool had_children = has_children(thread);

	switch (call->number) {
	case SYS_fork:
	case SYS_vfork:
	case SYS_clone:
	case SYS_clone3:
		if (task_clone_flags(call) & CLONE_THREAD)
			return false;
		unreaped.count = had_children ? unreaped.count + 1 : 1;
		unreaped.parent = thread->pid;
		return had_children;
	case SYS_wait4:
		unreaped.count -= had_children && result;
		return had_children && !result;
	case SYS_waitid:
		unreaped.count -= had_children && !(call->args[3] & (WNOHANG | WNOWAIT));
		return had_children && (call->args[3] & WNOHANG);
	case SYS_read: /* a pipe that ends at once is how a parent learns that the exec worked */
		return had_children && result;
	case SYS_readv:
	case SYS_write:
	case SYS_writev:
	case SYS_recvfrom:
	case SYS_recvmsg:
	case SYS_sendto:
	case SYS_sendmsg:
	case SYS_poll:
	case SYS_ppoll:
	case SYS_select:
	case SYS_pselect6:
	case SYS_epoll_wait:
	case SYS_epoll_pwait:
	case SYS_futex:
	case SYS_sched_yield:
	case SYS_nanosleep:
	case SYS_clock_nanosleep:
	case SYS_kill:
		return had_children;
	default:
		return false;
	}
}

void variations_note_call(const struct thread *thread, const struct call *call, long result)
{
	if (result < 0)
		return;
	if (draws_randomness(thread, call, result))
		note_variation(VARIATION_RANDOMNESS);
	else if (uses_clock(call))
		note_variation(VARIATION_CLOCKS);
	else if (races_child(thread, call, result))
		note_variation(VARIATION_PROCESSES);
}
