/* Signals that arrive at any instruction, or during a system call. */
#include <execinfo.h>
#include <poll.h>
#include <setjmp.h>
#include <sys/epoll.h>
#include <time.h>

#include "scenario.h"

volatile int ticks;
static int wake_pipe[2];
static sigjmp_buf escape;

/* Spins through every kind of branch until 300 ticks. Returns 0 if any state was lost. */
int churn(void);
extern const char churn_end[];
__asm__(".text\n"
	"churn:	mov $7, %r8d\n"
	"	movq %r8, %xmm5\n"
	"	lea 3f(%rip), %r9\n"
	"1:	inc %r8\n"
	"	.irp r, rax,rcx,rdx,rsi,rdi,r10,r11\n mov %r8, %\\r\n .endr\n"
	"	mov %r8, -128(%rsp)\n"
	"	stc\n"
	"	call 4f\n"
	"	jnc 5f\n"
	"	jmp *%r9\n"
	"3:	jnc 5f\n"
	"	.irp r, rax,rcx,rdx,rsi,rdi,r10,r11\n cmp %r8, %\\r\n jne 5f\n .endr\n"
	"	cmp %r8, -128(%rsp)\n"
	"	jne 5f\n"
	"	movq %xmm5, %rax\n"
	"	cmp $7, %rax\n"
	"	jne 5f\n"
	"	cmpl $300, ticks(%rip)\n"
	"	jl 1b\n"
	"	mov $1, %eax\n"
	"4:	ret\n"
	"5:	xor %eax, %eax\n"
	"	ret\n"
	"churn_end:\n");

static void tick(int number, siginfo_t *info, void *context)
{
	(void)number, (void)info, (void)context;
	ticks++;
	__asm__ volatile("pxor %%xmm5, %%xmm5" : : : "xmm5");
}

static volatile int ticks_in_churn;

static void tick_and_look(int number, siginfo_t *info, void *context)
{
	const char *at = (const char *)registers_of(context)[REG_RIP];

	ticks_in_churn += at >= (const char *)churn && at < churn_end;
	tick(number, info, context);
}

SCENARIO(timer_loses_no_state)
{
	handle(SIGALRM, tick_and_look, 0);
	start_timer(300, 300);
	CHECK(churn());
	start_timer(0, 0);
	CHECK(ticks_in_churn > 250);
}

static void *churn_in_thread(void *unused)
{
	CHECK(churn());
	return unused;
}

SCENARIO(threads_signal_each_other)
{
	pthread_t threads[3];

	handle(SIGUSR1, tick, 0);
	for (int i = 0; i < 3; i++)
		threads[i] = start_thread(churn_in_thread, NULL);
	for (int i = 0; ticks < 300; i++) {
		pthread_kill(threads[i % 3], SIGUSR1);
		usleep(100);
	}
	for (int i = 0; i < 3; i++)
		join_thread(threads[i]);
}

static void leave(int number, siginfo_t *info, void *context)
{
	(void)info, (void)context;
	siglongjmp(escape, number);
}

#define INTERRUPT(loop)                                       \
	if (!sigsetjmp(escape, 1)) {                          \
		start_timer(3000, 0);                         \
		__asm__ volatile("" loop : : : "rax", "rcx"); \
	}

SCENARIO(endless_loops_are_interrupted)
{
	handle(SIGALRM, leave, 0);
	INTERRUPT("1: jmp 1b");
	INTERRUPT("1: lea 1b(%%rip), %%rax; jmp *%%rax");
	INTERRUPT("1: lea 1b(%%rip), %%rax; push %%rax; ret");
	INTERRUPT("1: pop %%rax; call 1b");
	INTERRUPT("xor %%ecx, %%ecx; 1: loop 1b");
	INTERRUPT("xor %%ecx, %%ecx; 1: jz 1b");
	INTERRUPT("1: mov $39, %%eax; syscall; jmp 1b");
}

static void wake(int number, siginfo_t *info, void *context)
{
	(void)number, (void)info, (void)context;
	CHECK(write(wake_pipe[1], "x", 1) == 1);
}

/* A signal that is put off until after the read would never come. */
SCENARIO(signal_just_before_a_blocking_call_is_not_lost)
{
	char byte;

	CHECK(!pipe(wake_pipe));
	handle(SIGALRM, wake, SA_RESTART);
	for (int i = 0; i < 4000; i++) {
		start_timer(1 + i % 16, 0);
		for (volatile int delay = 0; delay < i % 1000; delay++)
			;
		CHECK(read(wake_pipe[0], &byte, 1) == 1);
	}
}

SCENARIO(interrupted_calls_fail_without_sa_restart)
{
	struct timespec left = { 0 };
	char byte;

	CHECK(!pipe(wake_pipe));
	handle(SIGALRM, tick, 0);
	start_timer(2000, 2000);
	CHECK_FAILS(read(wake_pipe[0], &byte, 1), EINTR);
	handle(SIGALRM, tick, SA_RESTART);
	CHECK_FAILS(pause(), EINTR);
	CHECK_FAILS(poll(NULL, 0, -1), EINTR);
	CHECK_FAILS(nanosleep(&(struct timespec){ 100, 0 }, &left), EINTR);
	CHECK(left.tv_sec > 50);
}

static void tick_unmasked(int number, siginfo_t *info, void *context)
{
	CHECK(sigismember(&((ucontext_t *)context)->uc_sigmask, SIGUSR2));
	CHECK(!is_blocked(SIGUSR2));
	tick(number, info, context);
}

COUNTED_SCENARIO(calls_that_unblock_while_they_wait)
{
	struct epoll_event event;
	sigset_t none;

	sigemptyset(&none);
	handle(SIGUSR1, tick_unmasked, 0);
	change_mask(SIG_BLOCK, SIGUSR1);
	change_mask(SIG_BLOCK, SIGUSR2);
	raise(SIGUSR1);
	CHECK_FAILS(sigsuspend(&none), EINTR);
	raise(SIGUSR1);
	CHECK_FAILS(ppoll(NULL, 0, NULL, &none), EINTR);
	raise(SIGUSR1);
	CHECK_FAILS(pselect(0, NULL, NULL, NULL, NULL, &none), EINTR);
	raise(SIGUSR1);
	CHECK_FAILS(epoll_pwait(epoll_create1(0), &event, 1, -1, &none), EINTR);
	CHECK(ticks == 4 && is_blocked(SIGUSR1) && is_blocked(SIGUSR2));
}

static void sleep_a_little(void)
{
	CHECK(!nanosleep(&(struct timespec){ 0, 200000000 }, NULL));
}

SCENARIO(sleep_outlasts_ignored_and_stopping_signals)
{
	siginfo_t info;
	pid_t child = fork();

	if (!child) {
		sleep_a_little();
		_exit(0);
	}
	usleep(20000);
	CHECK(!kill(child, SIGWINCH) && !kill(child, SIGSTOP));
	CHECK(!waitid(P_PID, child, &info, WSTOPPED | WEXITED | WNOWAIT));
	CHECK(!kill(child, SIGCONT));
	CHECK_EQUAL(wait_for(child), 0);
}

static void find_caller(int number, siginfo_t *info, void *context)
{
	void *frames[32];
	int depth = backtrace(frames, 32);

	(void)number, (void)info;
	for (int i = 0; i < depth; i++)
		ticks += frames[i] == (void *)registers_of(context)[REG_RIP] && i + 2 < depth;
}

SCENARIO(handler_unwinds_through_the_signal_frame)
{
	handle(SIGUSR1, find_caller, 0);
	raise(SIGUSR1);
	CHECK_EQUAL(ticks, 1);
}

static void spoil_wide_vectors(int number, siginfo_t *info, void *context)
{
	__asm__ volatile("vzeroall; vpxord %zmm29, %zmm29, %zmm29; kxorw %k3, %k3, %k3");
	tick(number, info, context);
}

SCENARIO(avx512_state_survives_signals_and_translation)
{
	uint64_t in[8] = { 1, 2, 3, 4, 5, 6, 7, 8 }, out[16];
	uint32_t mask = 0xbeef;

	if (!__builtin_cpu_supports("avx512f"))
		skip("this CPU has no AVX-512");
	handle(SIGALRM, spoil_wide_vectors, 0);
	start_timer(500, 500);
	__asm__ volatile("vmovdqu64 (%1), %%zmm29; vmovdqu64 (%1), %%zmm2; kmovw %0, %%k3\n"
			 "1: cmpl $20, ticks(%%rip); jl 1b\n"
			 "vmovdqu64 %%zmm29, (%2); vmovdqu64 %%zmm2, 64(%2); kmovw %%k3, %0"
			 : "+r"(mask)
			 : "r"(in), "r"(out)
			 : "memory", "xmm2", "cc");
	start_timer(0, 0);
	CHECK(mask == 0xbeef && !memcmp(in, out, 64) && !memcmp(in, out + 8, 64));
}
