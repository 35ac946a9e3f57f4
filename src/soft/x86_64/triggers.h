/*
 * Snapshots of the ring. A function's entry is a hook, where translated code calls the dispatcher.
 * To catch its return, the hook makes one of the return address too, and notes the stack pointer.
 */
#pragma once

#include "soft/x86_64/thread.h"

/* Under the lock. */
bool triggers_find_hook(uint64_t pc);

static inline bool triggers_hook_at(uint64_t pc)
{
	return process.settings.triggers && triggers_find_hook(pc);
}

/* The thread has come to a hook. */
void triggers_fire(struct thread *thread);

/* Whether the hook where the thread stands has fired, so that the code behind it is to run. */
static inline bool triggers_have_fired(const struct thread *thread)
{
	return thread->hooked_pc && thread->hooked_pc == thread->pc &&
	       thread->hooked_sp == thread->registers[RSP];
}

void triggers_fire_on_crash(struct thread *thread, int signal);
void triggers_clear(struct thread *thread);
