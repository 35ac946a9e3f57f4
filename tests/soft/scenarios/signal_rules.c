/* The kernel's rules for actions, masks, queues and alternate stacks. */
#include <sys/signalfd.h>
#include <ucontext.h>
#include <xmmintrin.h>

#include "scenario.h"

#define SS_AUTODISARM (1U << 31)

static volatile uint64_t history; /* one byte an event */
static stack_t stack_in_handler, stack_in_context;
static const char *frame_of_handler;

static void record(int number, siginfo_t *info, void *context)
{
	(void)context;
	history = history << 8 | (info->si_code == SI_QUEUE ? info->si_value.sival_int : number);
}

SCENARIO(every_signal_can_be_handled)
{
	for (int number = 1; number <= SIGRTMAX; number++) {
		if (number == SIGKILL || number == SIGSTOP || (number > 31 && number < SIGRTMIN))
			continue;
		handle(number, record, 0);
		CHECK(!raise(number));
		CHECK_EQUAL(history & 0xff, number);
	}
}

COUNTED_SCENARIO(actions_read_back_as_they_were_set)
{
	struct sigaction set = { .sa_sigaction = record, .sa_flags = SA_SIGINFO | SA_RESETHAND };
	struct sigaction got;

	CHECK(!sigaction(SIGSEGV, NULL, &got) && got.sa_handler == SIG_DFL && !got.sa_flags);
	sigaddset(&set.sa_mask, SIGBUS);
	CHECK(!sigaction(SIGUSR1, &set, NULL) && !sigaction(SIGUSR1, NULL, &got));
	CHECK(got.sa_sigaction == record && (got.sa_flags & ~0x04000000) == set.sa_flags);
	CHECK(sigismember(&got.sa_mask, SIGBUS) && !sigismember(&got.sa_mask, SIGINT));
	raise(SIGUSR1);
	CHECK(!sigaction(SIGUSR1, NULL, &got) && got.sa_handler == SIG_DFL);
	CHECK_FAILS(sigaction(SIGKILL, &set, NULL), EINVAL);
	CHECK_FAILS(syscall(SYS_rt_sigaction, 65, NULL, &got, 8), EINVAL);
	CHECK_FAILS(syscall(SYS_rt_sigaction, 0, NULL, &got, 8), EINVAL);
	CHECK_FAILS(syscall(SYS_rt_sigaction, SIGINT, NULL, &got, 4), EINVAL);
	CHECK_FAILS(syscall(SYS_rt_sigprocmask, 9, &set.sa_mask, NULL, 8), EINVAL);
}

static void raise_again(int number, siginfo_t *info, void *context)
{
	static int calls;

	(void)info, (void)context;
	history = history << 8 | 0xaa;
	if (++calls % 2)
		raise(number);
	history = history << 8 | 0xbb;
}

COUNTED_SCENARIO(handlers_nest_only_with_sa_nodefer)
{
	handle(SIGUSR1, raise_again, 0);
	raise(SIGUSR1);
	handle(SIGUSR1, raise_again, SA_NODEFER);
	raise(SIGUSR1);
	CHECK_EQUAL(history, 0xaabbaabbaaaabbbb);
}

COUNTED_SCENARIO(pending_signals_come_in_the_kernels_order)
{
	sigset_t all, pending;

	sigfillset(&all);
	handle(SIGUSR1, record, 0);
	handle(SIGUSR2, record, 0);
	handle(SIGRTMIN, record, 0);
	CHECK(!sigprocmask(SIG_BLOCK, &all, NULL));
	for (int i = 1; i <= 3; i++) {
		CHECK(!sigqueue(getpid(), SIGRTMIN, (union sigval){ i }));
		CHECK(!kill(getpid(), SIGUSR1) && !kill(getpid(), SIGUSR2));
	}
	CHECK(!sigpending(&pending) && sigismember(&pending, SIGUSR2) && !history);
	CHECK(!sigprocmask(SIG_UNBLOCK, &all, NULL));
	CHECK_EQUAL(history, 0x0102030c0a); /* the last frame pushed is the first to run */
}

COUNTED_SCENARIO(blocked_signals_can_be_waited_for)
{
	static const int numbers[] = { SIGUSR1, SIGSEGV, SIGILL, 64 };
	struct signalfd_siginfo from_file;

	for (size_t i = 0; i < sizeof(numbers) / sizeof(numbers[0]); i++) {
		sigset_t set;

		sigemptyset(&set);
		sigaddset(&set, numbers[i]);
		change_mask(SIG_BLOCK, numbers[i]);
		CHECK(is_blocked(numbers[i]) && !kill(getpid(), numbers[i]));
		CHECK_EQUAL(sigwaitinfo(&set, NULL), numbers[i]);
		CHECK(!kill(getpid(), numbers[i]));
		CHECK(read(signalfd(-1, &set, SFD_NONBLOCK), &from_file, sizeof(from_file)) > 0);
		CHECK_EQUAL(from_file.ssi_signo, numbers[i]);
	}
}

static void block_on_return(int number, siginfo_t *info, void *context)
{
	CHECK(is_blocked(number) && info->si_pid == getpid() && info->si_code == SI_TKILL);
	sigaddset(&((ucontext_t *)context)->uc_sigmask, SIGTERM);
}

COUNTED_SCENARIO(handler_changes_the_mask_to_return_to)
{
	handle(SIGUSR1, block_on_return, 0);
	raise(SIGUSR1);
	CHECK(is_blocked(SIGTERM) && !is_blocked(SIGUSR1));
}

static void look_at_stack(int number, siginfo_t *info, void *context)
{
	(void)number, (void)info;
	frame_of_handler = __builtin_frame_address(0);
	stack_in_context = ((ucontext_t *)context)->uc_stack;
	CHECK(!sigaltstack(NULL, &stack_in_handler));
	CHECK_EQUAL((uintptr_t)frame_of_handler % 16, 0);
	if (stack_in_handler.ss_flags == SS_ONSTACK)
		CHECK_FAILS(sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL), EPERM);
}

static bool handler_ran_on(const stack_t *stack)
{
	return (size_t)(frame_of_handler - (const char *)stack->ss_sp) < stack->ss_size;
}

COUNTED_SCENARIO(alternate_stack_is_used_when_asked_for)
{
	stack_t stack;

	CHECK(!sigaltstack(NULL, &stack) && stack.ss_flags == SS_DISABLE);
	CHECK_FAILS(sigaltstack(&(stack_t){ .ss_sp = &stack, .ss_size = 100 }, NULL), ENOMEM);
	use_alternate_stack();
	CHECK(!sigaltstack(NULL, &stack) && !stack.ss_flags);
	handle(SIGUSR1, look_at_stack, 0);
	raise(SIGUSR1);
	CHECK(!handler_ran_on(&stack) && !stack_in_handler.ss_flags);
	handle(SIGUSR1, look_at_stack, SA_ONSTACK);
	raise(SIGUSR1);
	CHECK(handler_ran_on(&stack) && stack_in_handler.ss_flags == SS_ONSTACK);
	CHECK(stack_in_context.ss_sp == stack.ss_sp && stack_in_context.ss_size == stack.ss_size);
}

COUNTED_SCENARIO(alternate_stack_disarms_itself)
{
	stack_t stack = { map_pages(16, RW), (int)SS_AUTODISARM, 16 * PAGE }, after;

	CHECK(!sigaltstack(&stack, NULL));
	handle(SIGUSR1, look_at_stack, SA_ONSTACK);
	raise(SIGUSR1);
	CHECK(handler_ran_on(&stack) && stack_in_handler.ss_flags == SS_DISABLE);
	CHECK(!sigaltstack(NULL, &after) && after.ss_sp == stack.ss_sp);
	CHECK_EQUAL(after.ss_flags, stack.ss_flags);
}

static void expect_clean_state(int number, siginfo_t *info, void *context)
{
	CHECK_EQUAL(_mm_getcsr(), 0x1f80);
	CHECK(!(__builtin_ia32_readeflags_u64() & 0x400));
	CHECK(registers_of(context)[REG_EFL] & 0x400);
	record(number, info, context);
}

COUNTED_SCENARIO(handler_starts_with_default_rounding_and_direction)
{
	long call = SYS_kill;

	handle(SIGUSR1, expect_clean_state, 0);
	_mm_setcsr(0x7f80);
	__asm__ volatile("std; syscall; cld"
			 : "+a"(call)
			 : "D"(getpid()), "S"(SIGUSR1)
			 : "rcx", "r11", "memory");
	CHECK(history == SIGUSR1 && _mm_getcsr() == 0x7f80);
}

static ucontext_t main_context, handler_context;

static void switch_away(int number, siginfo_t *info, void *context)
{
	CHECK(!swapcontext(&handler_context, &main_context));
	record(number, info, context);
}

static void raise_in_coroutine(void)
{
	raise(SIGUSR1);
}

/* User-level threads leave a signal frame behind, and return through it later. */
COUNTED_SCENARIO(handler_is_suspended_and_resumed)
{
	ucontext_t coroutine;

	handle(SIGUSR1, switch_away, 0);
	handle(SIGUSR2, record, 0);
	CHECK(!getcontext(&coroutine));
	coroutine.uc_stack = (stack_t){ map_pages(16, RW), 0, 16 * PAGE };
	coroutine.uc_link = &main_context;
	makecontext(&coroutine, raise_in_coroutine, 0);
	CHECK(!swapcontext(&main_context, &coroutine));
	raise(SIGUSR2);
	CHECK(!swapcontext(&main_context, &handler_context));
	CHECK_EQUAL(history, SIGUSR2 << 8 | SIGUSR1);
}

AFTER_EXEC(see_inherited_signals)
{
	sigset_t pending;
	stack_t stack;

	CHECK(signal(SIGUSR1, SIG_DFL) == SIG_DFL && signal(SIGBUS, SIG_DFL) == SIG_IGN);
	CHECK(is_blocked(SIGSEGV) && is_blocked(SIGUSR2) && !is_blocked(SIGTERM));
	CHECK(!sigpending(&pending) && sigismember(&pending, SIGUSR2));
	CHECK(!sigaltstack(NULL, &stack) && stack.ss_flags == SS_DISABLE);
}

SCENARIO(exec_keeps_masks_and_ignored_signals)
{
	handle(SIGUSR1, record, 0);
	signal(SIGBUS, SIG_IGN);
	use_alternate_stack();
	change_mask(SIG_BLOCK, SIGSEGV);
	change_mask(SIG_BLOCK, SIGUSR2);
	raise(SIGUSR2);
	exec_scenario("see_inherited_signals");
}

SCENARIO(children_can_be_left_unreaped)
{
	signal(SIGCHLD, SIG_IGN);
	if (!fork())
		_exit(0);
	CHECK_FAILS(wait(NULL), ECHILD);
}
