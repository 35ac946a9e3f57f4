/* The loop that runs the program: all that translated code cannot do ends up here. */
#pragma once

#include "soft/x86_64/thread.h"

/* Acts on thread.exit, and returns with thread.resume set. */
void dispatch(struct thread *thread);

/*
 * Hands the thread's whole process back to the processor, and marks the counts partial. Returns
 * only if a signal must be delivered first.
 */
void go_native(struct thread *thread);

void emulate_cpuid(struct thread *thread);
