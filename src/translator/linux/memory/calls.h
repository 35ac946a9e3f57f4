/* The program's system calls that change its memory, or have the kernel write to it. */
#pragma once

#include "translator/linux/arch.h"

long emulate_mmap(struct thread *thread, struct call *call);
long emulate_memory_change(struct thread *thread, struct call *call);

/* If the file is mapped as code, a write() can change that code. */
void memory_note_writable_file(int fd);

/* Makes a call that changes mappings. Under the lock, which it may let go of meanwhile. */
long memory_syscall(const struct call *call);

/* In kernel_writes.c. A call that it does not know is made again if it fails with EFAULT. */
void prepare_for_kernel_writes(const struct call *call);
void prepare_for_new_task(const struct origin *origin); /* the same, for clone() */
