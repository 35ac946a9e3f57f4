/* Entering and leaving the program's signal handlers, with the frame that the kernel would make. */
#include <ucontext.h>

#include "soft/x86_64/code_watch.h"
#include "soft/x86_64/signals.h"
#include "soft/x86_64/triggers.h"
#include "soft/x86_64/vector_state.h"

#define STACK_AUTODISARM INT32_MIN
#define USER_SEGMENTS UINT64_C(0x002b000000000033) /* %ss and %cs */

enum {
	RED_ZONE = 128,
	LEAST_SIGNAL_STACK = 2048,
	CONTEXT_FLAGS = 7, /* it has extended state, and a %ss that is to be restored */
	DIRECTION_FLAG = 1 << 10,
	RESUME_FLAG = 1 << 16,
	RESTORED_FLAGS = 0x40dd5, /* arithmetic, trap, direction and alignment check */
	FAULT_WRITE = 2,
	EXIT_SIGNAL_BASE = 128,
};

/* ucontext_t, as the kernel has it. */
struct context {
	uint64_t flags;
	uint64_t link;
	stack_t stack;
	mcontext_t machine;
	uint64_t mask;
};

struct frame {
	uint64_t return_address;
	struct context context;
	siginfo_t info;
};

static const uint8_t context_index[REGISTER_COUNT] = {
	REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
	REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
};

void registers_from_context(struct thread *thread, const greg_t *context)
{
	for (enum reg reg = RAX; reg < REGISTER_COUNT; reg++)
		thread->registers[reg] = context[context_index[reg]];
	thread->flags =
		(thread->flags & ~(uint64_t)RESTORED_FLAGS) | (context[REG_EFL] & RESTORED_FLAGS);
}

static bool within_stack(const stack_t *stack, uint64_t sp)
{
	return sp > (uint64_t)stack->ss_sp && sp - (uint64_t)stack->ss_sp <= stack->ss_size;
}

static bool running_on(const stack_t *stack, uint64_t sp)
{
	return !(stack->ss_flags & STACK_AUTODISARM) && within_stack(stack, sp);
}

static long set_stack(struct thread *thread, stack_t stack)
{
	int mode = stack.ss_flags & ~STACK_AUTODISARM;

	if (running_on(&thread->signals.stack, thread->registers[RSP]))
		return -EPERM;
	if (mode && mode != SS_DISABLE && mode != SS_ONSTACK)
		return -EINVAL;
	if (mode == SS_DISABLE)
		stack = (stack_t){ .ss_flags = stack.ss_flags };
	else if (stack.ss_size < LEAST_SIGNAL_STACK)
		return -ENOMEM;
	stack.ss_flags &= STACK_AUTODISARM;
	thread->signals.stack = stack;
	return 0;
}

long emulate_sigaltstack(struct thread *thread, const struct call *call)
{
	stack_t stack, old = thread->signals.stack;
	long result = 0;

	if (!old.ss_size)
		old.ss_flags |= SS_DISABLE;
	else if (running_on(&old, thread->registers[RSP]))
		old.ss_flags |= SS_ONSTACK;
	if (call->args[0])
		result = guest_read(&stack, call->args[0], sizeof(stack)) ? set_stack(thread, stack)
									  : -EFAULT;
	if (!result && call->args[1] && !guest_write(call->args[1], &old, sizeof(old)))
		return -EFAULT;
	return result;
}

static void describe_thread(const struct thread *thread, uint64_t mask, struct context *context)
{
	const struct thread_signals *signals = &thread->signals;
	greg_t *registers = context->machine.gregs;
	bool retries = signal_is_fault(&signals->info) && signals->info.si_signo != SIGTRAP;

	*context =
		(struct context){ .flags = CONTEXT_FLAGS, .stack = signals->stack, .mask = mask };
	if (!signals->stack.ss_size)
		context->stack.ss_flags |= SS_DISABLE;
	for (enum reg reg = RAX; reg < REGISTER_COUNT; reg++)
		registers[context_index[reg]] = (greg_t)thread->registers[reg];
	registers[REG_RIP] = (greg_t)thread->pc;
	registers[REG_EFL] = (greg_t)thread->flags | (retries ? RESUME_FLAG : 0);
	registers[REG_CSGSFS] = USER_SEGMENTS;
	registers[REG_ERR] = (greg_t)signals->error_code;
	registers[REG_TRAPNO] = (greg_t)signals->trap_number;
	registers[REG_OLDMASK] = (greg_t)mask;
	registers[REG_CR2] = (greg_t)signals->fault_address;
}

/* Returns where the frame is, or 0 if the stack has no room for it. */
static uint64_t push_frame(struct thread *thread, const struct action *action, uint64_t mask)
{
	const stack_t *stack = &thread->signals.stack;
	struct frame frame = { .return_address = action->restorer, .info = thread->signals.info };
	struct vector_state vectors;
	size_t vector_size = vector_state_save_for_frame(&vectors);
	uint64_t top = thread->registers[RSP] - RED_ZONE;
	bool alternate = running_on(stack, thread->registers[RSP]);

	if ((action->flags & SA_ONSTACK) && stack->ss_size && !running_on(stack, top)) {
		top = (uint64_t)stack->ss_sp + stack->ss_size;
		alternate = true;
	}

	uint64_t vector_address = (top - vector_size) & -(uint64_t) _Alignof(struct vector_state);
	uint64_t address = ((vector_address - sizeof(frame)) & -UINT64_C(16)) - sizeof(uint64_t);

	describe_thread(thread, mask, &frame.context);
	frame.context.machine.fpregs = (void *)vector_address;
	if ((alternate && !within_stack(stack, address)) ||
	    !guest_write(vector_address, &vectors, vector_size) ||
	    !guest_write(address, &frame, sizeof(frame)))
		return 0;
	return address;
}

static void enter_handler(struct thread *thread, const struct action *action, uint64_t frame)
{
	thread->registers[RDI] = thread->pending;
	thread->registers[RSI] = frame + offsetof(struct frame, info);
	thread->registers[RDX] = frame + offsetof(struct frame, context);
	thread->registers[RAX] = 0;
	thread->registers[RSP] = frame;
	thread->pc = action->handler;
	thread->flags &= ~(uint64_t)(DIRECTION_FLAG | TRAP_FLAG);
	if (thread->signals.stack.ss_flags & STACK_AUTODISARM)
		thread->signals.stack = (stack_t){ 0 };
	vector_state_reset();
}

/* Lets the kernel do what it does with a signal that has no handler. */
static void take_default_action(struct thread *thread, int number, bool forced)
{
	if (signal_ends_process(number)) {
		triggers_fire_on_crash(thread, number);
		thread_report_end(thread, true);
	}
	kernel_call(SYS_rt_sigaction, number, &(struct action){ HANDLER_DEFAULT }, NULL,
		    sizeof(uint64_t));
	kernel_call(SYS_tgkill, thread->pid, thread->tid, number);
	kernel_call(SYS_rt_sigprocmask, SIG_UNBLOCK, &(uint64_t){ SIGNAL_BIT(number) }, NULL,
		    sizeof(uint64_t));

	/* The first process of a pid namespace is deaf to its own signals. */
	if (forced)
		kernel_call(SYS_exit_group, EXIT_SIGNAL_BASE + number);
	signals_take_back(thread, SIGNAL_BIT(number));
}

/* Faults that exist only because of the translator. */
static bool is_ours(struct thread *thread)
{
	const struct thread_signals *signals = &thread->signals;
	const siginfo_t *info = &signals->info;

	if (info->si_signo == SIGTRAP && info->si_code == TRAP_TRACE)
		return thread->flags & TRAP_FLAG;
	return info->si_signo == SIGSEGV && info->si_code == SEGV_ACCERR &&
	       (signals->error_code & FAULT_WRITE) &&
	       code_watch_explains_fault(thread, (uint64_t)info->si_addr);
}

/* Changes `mask` to what the program is to go on with. False if there was no room for a frame. */
static bool act(struct thread *thread, uint64_t *mask)
{
	struct thread_signals *signals = &thread->signals;
	int number = thread->pending;
	bool fault = signal_is_fault(&signals->info);
	struct action action = signals_use_action(thread, number);

	if (fault && (action.handler == HANDLER_IGNORE || (*mask & SIGNAL_BIT(number))))
		action.handler = HANDLER_DEFAULT;
	if (action.handler == HANDLER_DEFAULT)
		take_default_action(thread, number, fault);
	if (action.handler <= HANDLER_IGNORE)
		return true;
	if (number == SIGSYS && signals->info.si_call_addr == guest_syscall_return)
		signals->info.si_call_addr = (void *)thread->pc;

	uint64_t frame = push_frame(thread, &action, *mask);

	if (!frame && number == SIGSEGV)
		take_default_action(thread, number, true);
	if (!frame)
		return false;
	enter_handler(thread, &action, frame);
	*mask = (signals->waiting ? signals->wait_mask : *mask) | action.mask |
		(action.flags & SA_NODEFER ? 0 : SIGNAL_BIT(number));
	return true;
}

void signal_deliver(struct thread *thread)
{
	struct thread_signals *signals = &thread->signals;
	uint64_t mask = signals->mask | signals->blocked_faults;
	bool delivered = is_ours(thread) || act(thread, &mask);

	signals->waiting = false;
	signals->blocked_faults = mask & FAULT_SIGNALS;
	mask &= ~FAULT_SIGNALS;

	/* Until the mask is back, a signal that comes must find one pending, and wait. */
	kernel_call(SYS_rt_sigprocmask, SIG_SETMASK, &(uint64_t){ EVERY_SIGNAL }, NULL,
		    sizeof(mask));
	thread->pending = 0;
	kernel_call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof(mask));
	if (!delivered)
		signal_raise(thread, PROTECTION_FAULT);
}

long emulate_sigreturn(struct thread *thread)
{
	struct context context;
	bool sound = guest_read(&context, thread->registers[RSP], sizeof(context));

	if (sound) {
		if (!signals_set_mask(thread, context.mask))
			return SYSCALL_NOT_STARTED;
		registers_from_context(thread, context.machine.gregs);
		thread->pc = context.machine.gregs[REG_RIP];
		set_stack(thread, context.stack);
		sound = vector_state_restore_from_frame((uint64_t)context.machine.fpregs);
	}
	if (!sound)
		signal_raise(thread, PROTECTION_FAULT);
	return SYSCALL_JUMPED;
}
