/* The kernel's work for each system call, in the models' terms. */
#include <fcntl.h>
#include <linux/sched.h>

#include "translator/linux/process/syscalls.h"

static bool returns_bytes_copied(long number)
{
	switch (number) {
	case SYS_read:
	case SYS_readv:
	case SYS_pread64:
	case SYS_preadv:
	case SYS_preadv2:
	case SYS_write:
	case SYS_writev:
	case SYS_pwrite64:
	case SYS_pwritev:
	case SYS_pwritev2:
	case SYS_recvfrom:
	case SYS_recvmsg:
	case SYS_sendto:
	case SYS_sendmsg:
	case SYS_getrandom:
		return true;
	default:
		return false;
	}
}

static enum kernel_job job_by_number(long number)
{
	static const uint8_t jobs[] = {
		[SYS_stat] = JOB_LOOKUP,           [SYS_lstat] = JOB_LOOKUP,
		[SYS_access] = JOB_LOOKUP,         [SYS_faccessat] = JOB_LOOKUP,
		[SYS_faccessat2] = JOB_LOOKUP,     [SYS_readlink] = JOB_LOOKUP,
		[SYS_readlinkat] = JOB_LOOKUP,     [SYS_chdir] = JOB_LOOKUP,
		[SYS_statfs] = JOB_LOOKUP,         [SYS_chmod] = JOB_LOOKUP,
		[SYS_fchmodat] = JOB_LOOKUP,       [SYS_chown] = JOB_LOOKUP,
		[SYS_lchown] = JOB_LOOKUP,         [SYS_fchownat] = JOB_LOOKUP,
		[SYS_getxattr] = JOB_LOOKUP,       [SYS_lgetxattr] = JOB_LOOKUP,

		[SYS_mkdir] = JOB_FILE_CHANGE,     [SYS_mkdirat] = JOB_FILE_CHANGE,
		[SYS_mknod] = JOB_FILE_CHANGE,     [SYS_mknodat] = JOB_FILE_CHANGE,
		[SYS_link] = JOB_FILE_CHANGE,      [SYS_linkat] = JOB_FILE_CHANGE,
		[SYS_symlink] = JOB_FILE_CHANGE,   [SYS_symlinkat] = JOB_FILE_CHANGE,
		[SYS_rename] = JOB_FILE_CHANGE,    [SYS_renameat] = JOB_FILE_CHANGE,
		[SYS_renameat2] = JOB_FILE_CHANGE, [SYS_rmdir] = JOB_FILE_CHANGE,
		[SYS_unlink] = JOB_FILE_CHANGE,    [SYS_unlinkat] = JOB_FILE_CHANGE,
		[SYS_truncate] = JOB_FILE_CHANGE,  [SYS_ftruncate] = JOB_FILE_CHANGE,
		[SYS_creat] = JOB_FILE_CHANGE,

		[SYS_mmap] = JOB_MAPPING,          [SYS_munmap] = JOB_MAPPING,
		[SYS_mremap] = JOB_MAPPING,        [SYS_mprotect] = JOB_MAPPING,
		[SYS_pkey_mprotect] = JOB_MAPPING, [SYS_madvise] = JOB_MAPPING,

		[SYS_pipe] = JOB_CHANNEL,          [SYS_pipe2] = JOB_CHANNEL,
		[SYS_socket] = JOB_CHANNEL,        [SYS_socketpair] = JOB_CHANNEL,
		[SYS_connect] = JOB_CHANNEL,       [SYS_accept] = JOB_CHANNEL,
		[SYS_accept4] = JOB_CHANNEL,
	};

	return (size_t)number < COUNT_OF(jobs) ? jobs[number] : JOB_NONE;
}

/* libc's fstat() is one of the first two, with an empty path. */
enum kernel_job call_job(const struct call *call)
{
	int open_flags = call_open_flags(call);

	if (open_flags >= 0)
		return (open_flags & (O_TRUNC | O_EXCL)) || (open_flags & O_TMPFILE) == O_TMPFILE
			       ? JOB_FILE_CHANGE
			       : JOB_LOOKUP;
	switch (call->number) {
	case SYS_newfstatat:
		return call->args[3] & AT_EMPTY_PATH ? JOB_NONE : JOB_LOOKUP;
	case SYS_statx:
		return call->args[2] & AT_EMPTY_PATH ? JOB_NONE : JOB_LOOKUP;
	case SYS_utimensat:
		return call->args[1] ? JOB_LOOKUP : JOB_NONE;
	case SYS_brk:
		return call->args[0] ? JOB_MAPPING : JOB_NONE;
	case SYS_fork:
	case SYS_vfork:
	case SYS_clone:
	case SYS_clone3:
		return task_clone_flags(call) & CLONE_VM ? JOB_SHARING_TASK : JOB_FORK;
	default:
		return job_by_number(call->number);
	}
}

/* For a call that has failed. One that faults or is put off may be made again, and pays then. */
static enum kernel_job job_done(enum kernel_job job, long result)
{
	if (result == -EFAULT || result == SYSCALL_NOT_STARTED || result == SYSCALL_RESTARTED)
		return JOB_NONE;
	if (job == JOB_LOOKUP || job == JOB_FILE_CHANGE)
		return JOB_LOOKUP;
	return result == -EINPROGRESS ? job : JOB_NONE;
}

struct kernel_work call_work(long number, enum kernel_job job, long result)
{
	if (result < 0)
		return (struct kernel_work){ job_done(job, result) };
	return (struct kernel_work){ job, returns_bytes_copied(number) ? (uint64_t)result : 0 };
}
