/* The program's system calls. Most go straight to the kernel. */
#pragma once

#include "soft/x86_64/thread.h"

/* Carries out `syscall`, or `int $0x80`. False if it is to be tried again, as though it never ran.
 */
bool syscall_perform(struct thread *thread, uint64_t return_address, bool legacy);

/* Sets the registers as `syscall` leaves them. */
void syscall_return(struct thread *thread, uint64_t return_address, long result);

/* The call cannot be translated, so the program will make it natively. */
long syscall_refuse(struct thread *thread, enum obstacle obstacle);

/* In memory_calls.c. */
long emulate_mmap(struct thread *thread, struct call *call);
long emulate_memory_change(struct thread *thread, struct call *call);

/* In exec.c. */
long emulate_exec(struct thread *thread, const struct call *call);

/* In proc_files.c: calls that take a path, which may be one in /proc. */
long emulate_path_call(struct thread *thread, struct call *call);
long emulate_write(struct thread *thread, const struct call *call);

/* Keeps hold of the program's file, without a descriptor. */
void proc_remember_exe(int fd);

enum exe_use {
	EXE_TO_SHOW,
	EXE_TO_OPEN,
};

/* Sets `exe` to the program's file, if `path` is the `exe` link of a translated process. */
bool proc_find_exe(int folder, const char *path, enum exe_use use, char exe[PATH_MAX]);

/* In limits.c. */
long emulate_limit(struct thread *thread, const struct call *call);

/* In seccomp.c: seccomp(), and prctl(PR_SET_SECCOMP). */
long emulate_seccomp(struct thread *thread, const struct call *call);

/* In kernel_writes.c. A call that it does not know is made again if it fails with EFAULT. */
void prepare_for_kernel_writes(const struct call *call);
