/* The program's signal actions, and the translator's that stand in for them. */
#include "translator/linux/signals.h"

#define ACTION_RESTORER UINT64_C(0x04000000)
#define ACTION_EXPOSE_TAGBITS UINT64_C(0x800)

/* The flags that the kernel acts on before any handler runs. */
#define EARLY_FLAGS (SA_RESTART | SA_NOCLDSTOP | SA_NOCLDWAIT)
#define KNOWN_FLAGS                                                                            \
	(EARLY_FLAGS | SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESETHAND | ACTION_RESTORER | \
	 ACTION_EXPOSE_TAGBITS)

static struct process_view main_view;

bool signal_ends_process(int number)
{
	uint64_t harmless = SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) |
			    SIGNAL_BIT(SIGWINCH) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) |
			    SIGNAL_BIT(SIGTTOU) | UNBLOCKABLE;

	return !(SIGNAL_BIT(number) & harmless);
}

static long set_kernel_action(int number, const struct action *action)
{
	return kernel_call(SYS_rt_sigaction, number, action, NULL, sizeof(uint64_t));
}

static bool must_catch(int number, const struct action *action)
{
	return action->handler > HANDLER_IGNORE || (SIGNAL_BIT(number) & FAULT_SIGNALS) ||
	       (action->handler == HANDLER_DEFAULT && process.wants.fatal_signals &&
		signal_ends_process(number));
}

static long install(int number, const struct action *action)
{
	struct action ours = {
		.handler = (uint64_t)signal_catch,
		.flags = SA_SIGINFO | SA_ONSTACK | ACTION_RESTORER |
			 (action->handler > HANDLER_IGNORE ? action->flags & EARLY_FLAGS
							   : SA_RESTART),
		.restorer = (uint64_t)return_from_handler,
		.mask = EVERY_SIGNAL,
	};

	return set_kernel_action(number, must_catch(number, action) ? &ours : action);
}

void signals_hand_over(struct thread *thread, uint64_t signals)
{
	for (int number = 1; number <= SIGNAL_COUNT; number++)
		if (signals & SIGNAL_BIT(number) & ~UNBLOCKABLE)
			set_kernel_action(number, &task_of(thread)->view->actions[number]);
}

void signals_take_back(struct thread *thread, uint64_t signals)
{
	const struct action *actions = task_of(thread)->view->actions;

	for (int number = 1; number <= SIGNAL_COUNT; number++)
		if ((signals & SIGNAL_BIT(number)) && must_catch(number, &actions[number]))
			install(number, &actions[number]);
}

void signals_start(struct thread *thread)
{
	uint64_t mask = 0;

	task_of(thread)->view = &main_view;
	for (int number = 1; number <= SIGNAL_COUNT; number++)
		kernel_call(SYS_rt_sigaction, number, NULL, &main_view.actions[number],
			    sizeof(uint64_t));
	kernel_call(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &mask, sizeof(mask));
	task_of(thread)->signals.blocked_faults = mask & FAULT_SIGNALS;
	signals_take_back(thread, EVERY_SIGNAL);
	if (task_of(thread)->signals.blocked_faults)
		signals_set_mask(thread, mask);
}

void signals_keep_actions(struct thread *thread)
{
	if (task_of(thread)->view != &main_view)
		main_view = *task_of(thread)->view;
	task_of(thread)->view = &main_view;
}

void signals_forget_handlers(struct thread *thread)
{
	for (int number = 1; number <= SIGNAL_COUNT; number++) {
		struct action *action = &task_of(thread)->view->actions[number];

		*action = (struct action){ .handler = action->handler == HANDLER_IGNORE };
	}
	signals_take_back(thread, EVERY_SIGNAL);
}

struct action signals_use_action(struct thread *thread, int number)
{
	struct process_view *view = task_of(thread)->view;
	struct action *stored = &view->actions[number];

	translator_lock();

	struct action action = *stored;

	if (action.handler > HANDLER_IGNORE && (action.flags & SA_RESETHAND)) {
		stored->handler = HANDLER_DEFAULT;
		if (view->native)
			set_kernel_action(number, stored);
		else
			install(number, stored);
	}
	translator_unlock();
	return action;
}

long emulate_sigaction(struct thread *thread, const struct call *call)
{
	struct process_view *view = task_of(thread)->view;
	int number = (int)call->args[0];
	uint64_t new_address = call->args[1], old_address = call->args[2];
	struct action action = { 0 };
	long result = 0;

	if (call->args[3] != sizeof(uint64_t))
		return -EINVAL;
	if (new_address && !guest_read(&action, new_address, sizeof(action)))
		return -EFAULT;
	if (number < 1 || number > SIGNAL_COUNT)
		return -EINVAL;
	action.flags &= KNOWN_FLAGS;
	action.mask &= ~UNBLOCKABLE;
	translator_lock();

	struct action old = view->actions[number];

	if (view->native || thread->pending)
		result = SYSCALL_NOT_STARTED;
	else if (new_address)
		result = install(number, &action);
	if (new_address && !result)
		view->actions[number] = action;
	translator_unlock();
	if (!result && old_address && !guest_write(old_address, &old, sizeof(old)))
		return -EFAULT;
	return result;
}
