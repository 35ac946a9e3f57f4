/* The program's system calls. Most go straight to the kernel. */
#pragma once

#include "model/kernel_work.h"
#include "translator/linux/arch.h"

/* Makes or emulates a call. `return_address` is where a new task is to go on too. */
long syscall_route(struct thread *thread, struct call *call, uint64_t return_address);

/* The same, past what a repeatable run does with it. */
long syscall_perform(struct thread *thread, struct call *call, uint64_t return_address);

/* Whether a call with this result is to be tried again, as though it had never run. */
bool syscall_must_repeat(long result);

/* In call_work.c: what a call is to do, and then what it has done. */
enum kernel_job call_job(const struct call *call);
struct kernel_work call_work(long number, enum kernel_job job, long result);

/* In tasks.c. */

/* Makes `thread` the calling task's, with its ids and the stack for catching signals. */
void task_adopt(struct thread *thread);

/* fork(), vfork(), clone() and clone3(). Flags that cannot be read are 0. */
uint64_t task_clone_flags(const struct call *call);
long task_clone(struct thread *thread, const struct call *call, uint64_t return_address);

/* exit() and exit_group(). They return only if a signal came first. */
long task_exit(struct thread *thread, const struct call *call);

/* `thread` has given a name to `whom`, or to itself. */
void task_note_name(struct thread *thread, struct session_thread *whom, const char comm[16]);
void task_note_own_name(struct thread *thread, bool by_exec);

/* In exec.c. */
long emulate_exec(struct thread *thread, const struct call *call);

/* In proc_files.c: calls that take a path, which may be one in /proc. */
long emulate_path_call(struct thread *thread, struct call *call);
long emulate_write(struct thread *thread, const struct call *call);

/* Its open() flags; -1 for a call that opens nothing. */
int call_open_flags(const struct call *call);

/* Keeps hold of the program's file, without a descriptor. */
void proc_remember_exe(int fd);

enum exe_use {
	EXE_TO_SHOW,
	EXE_TO_OPEN,
};

/* Sets `exe` to the program's file, if `path` is the `exe` link of a translated process. */
bool proc_find_exe(int folder, const char *path, enum exe_use use, char exe[PATH_MAX]);

/* In variations.c: after any call, if settings.notes_variations. */
void variations_note_call(const struct thread *thread, const struct call *call, long result);

/* In seccomp.c: seccomp(), and prctl(PR_SET_SECCOMP). */
long emulate_seccomp(struct thread *thread, const struct call *call);
