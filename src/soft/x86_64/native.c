/* Giving up on a process: it runs on, unchanged and uncounted. */
#include <asm/prctl.h>

#include "soft/x86_64/cache.h"
#include "soft/x86_64/code_watch.h"
#include "soft/x86_64/counters.h"
#include "soft/x86_64/dispatch.h"
#include "soft/x86_64/signals.h"

/* The flush drives the other threads to the dispatcher, where each goes native in turn. */
static void release_process(struct thread *thread)
{
	struct process_view *view = thread->view;

	translator_lock();
	if (!view->native) {
		process.view.shared->obstacles[thread->obstacle ?: OBSTACLE_INSTRUCTION]++;
		view->native = true;
		cache_flush();
		code_watch_give_up_all();
		signals_hand_over(thread, EVERY_SIGNAL);
	}
	translator_unlock();
}

void go_native(struct thread *thread)
{
	stack_t stack = thread->signals.stack;

	if (!signals_block(thread, EVERY_SIGNAL))
		return;
	release_process(thread);
	counters_stop(thread);
	if (!stack.ss_size)
		stack.ss_flags = SS_DISABLE;
	kernel_call(SYS_sigaltstack, &stack);
	kernel_call(SYS_arch_prctl, ARCH_SET_GS, 0);
	thread->signals.mask |= thread->signals.blocked_faults;
	signals_unblock(thread);
	enter_native(thread, thread->pc);
}
