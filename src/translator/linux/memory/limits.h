/*
 * The program's limits on memory: RLIMIT_DATA and RLIMIT_AS. The translator's tables take much
 * address space and little memory, so the kernel's soft limit is kept larger by their size. Its
 * hard limit stays where it was, which leaves room for more.
 */
#pragma once

#include "translator/linux/arch.h"

/* Before any memory is reserved. `known` is what the last program left; it must stay. */
void limits_start(struct memory_limit known[2]);

/* The first thread's view takes the limits over. */
void limits_adopt(struct thread *thread);

/* The program goes on natively, in this address space or a new one, so the kernel must bind it. */
void limits_hand_over(bool new_space);

/* The program has been refused `size` bytes. If the translator is to blame, the counts say so. */
void limits_note_refusal(uint64_t size);

/* getrlimit(), setrlimit() and prlimit(). */
long emulate_limit(struct thread *thread, const struct call *call);
