/* Programs that carry on after a fault, as garbage collectors and virtual machines do, or die. */
#include <setjmp.h>
#include <sys/resource.h>

#include "scenario.h"

static volatile int faults;
static sigjmp_buf escape;

static void open_the_page(int number, siginfo_t *info, void *context)
{
	(void)number, (void)context;
	faults++;
	CHECK(!mprotect((void *)((uintptr_t)info->si_addr & -PAGE), PAGE, RWX));
}

COUNTED_SCENARIO(faulting_store_is_retried)
{
	volatile uint8_t *pages = map_pages(8, PROT_NONE);

	handle(SIGSEGV, open_the_page, 0);
	for (int i = 0; i < 8; i++)
		pages[i * PAGE + i] += 3;
	CHECK_EQUAL(faults, 8);
	CHECK_EQUAL(pages[7 * PAGE + 7], 3);
}

COUNTED_SCENARIO(string_instruction_resumes_midway)
{
	uint8_t *pages = map_pages(2, RW), *to = pages + PAGE - 10;
	const char *from = "twenty bytes of text";
	size_t left = 20;

	CHECK(!mprotect(pages + PAGE, PAGE, PROT_NONE));
	handle(SIGSEGV, open_the_page, 0);
	__asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(left) : : "memory");
	CHECK(faults == 1 && !left && to == pages + PAGE + 10);
	CHECK(pages[PAGE - 1] == 't' && pages[PAGE] == 'e');
}

COUNTED_SCENARIO(faulting_fetch_is_retried)
{
	uint8_t *code = map_pages(1, RW);

	code[0] = 0xc3;
	handle(SIGSEGV, open_the_page, 0);
	((void (*)(void))code)();
	CHECK_EQUAL(faults, 1);
}

static void emulate(int number, siginfo_t *info, void *context)
{
	ucontext_t *interrupted = context;

	(void)number, (void)info;
	registers_of(context)[REG_RIP] += 2;
	registers_of(context)[REG_RAX] = 42;
	registers_of(context)[REG_EFL] |= 1;
	interrupted->uc_mcontext.fpregs->_xmm[3].element[0] += 5;
}

COUNTED_SCENARIO(handler_changes_registers_flags_and_vectors)
{
	uint64_t result, vector = 2;
	bool carry;

	handle(SIGILL, emulate, 0);
	__asm__ volatile("movq %1, %%xmm3; xor %%eax, %%eax; ud2; setc %2; movq %%xmm3, %1"
			 : "=&a"(result), "+r"(vector), "=r"(carry)
			 :
			 : "xmm3", "cc");
	CHECK(result == 42 && carry && vector == 7);
}

static void leave(int number, siginfo_t *info, void *context)
{
	(void)info, (void)context;
	siglongjmp(escape, number);
}

static __attribute__((noinline)) int descend(long frames)
{
	volatile char frame[1000];

	frame[0] = 1;
	return frames ? descend(frames - 1) + frame[0] : 0;
}

SCENARIO(stack_grows_to_its_limit_and_overflows)
{
	struct rlimit limit;

	CHECK(!getrlimit(RLIMIT_STACK, &limit));
	if (limit.rlim_cur > 256 << 20)
		skip("a resource limit or sandbox is in the way: the stack is too large to fill");
	CHECK_EQUAL(descend(limit.rlim_cur / 1200), limit.rlim_cur / 1200);
	use_alternate_stack();
	handle(SIGSEGV, leave, SA_ONSTACK);
	if (!sigsetjmp(escape, 1))
		CHECK(!descend(limit.rlim_cur / 900));
}

static void fault(void)
{
	*(volatile char *)map_pages(1, PROT_NONE) = 1;
}

static void fault_while_blocked(void)
{
	handle(SIGSEGV, open_the_page, 0);
	change_mask(SIG_BLOCK, SIGSEGV);
	fault();
}

static void fault_while_ignored(void)
{
	signal(SIGSEGV, SIG_IGN);
	fault();
}

static void fault_without_a_stack(void)
{
	handle(SIGSEGV, open_the_page, 0);
	__asm__ volatile("mov $4096, %rsp; push %rax");
}

static void return_from_no_signal(void)
{
	__asm__ volatile("mov $4096, %%rsp; syscall" : : "a"(SYS_rt_sigreturn));
}

SCENARIO(faults_that_cannot_be_handled_are_fatal)
{
	CHECK_EQUAL(status_in_child(fault), 128 + SIGSEGV);
	CHECK_EQUAL(status_in_child(fault_while_blocked), 128 + SIGSEGV);
	CHECK_EQUAL(status_in_child(fault_while_ignored), 128 + SIGSEGV);
	CHECK_EQUAL(status_in_child(fault_without_a_stack), 128 + SIGSEGV);
	CHECK_EQUAL(status_in_child(return_from_no_signal), 128 + SIGSEGV);
	CHECK_EQUAL(status_in_child(abort), 128 + SIGABRT);
}

COUNTED_SCENARIO(bad_pointers_to_system_calls_give_efault)
{
	void *bad = map_pages(1, PROT_NONE);
	char *none[] = { NULL }, *bad_list[] = { bad, NULL };

	CHECK_FAILS(syscall(SYS_rt_sigaction, SIGUSR1, bad, NULL, 8), EFAULT);
	CHECK_FAILS(syscall(SYS_rt_sigaction, SIGUSR1, NULL, bad, 8), EFAULT);
	CHECK_FAILS(syscall(SYS_rt_sigprocmask, SIG_BLOCK, bad, NULL, 8), EFAULT);
	CHECK_FAILS(syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, bad, 8), EFAULT);
	CHECK_FAILS(syscall(SYS_rt_sigsuspend, bad, 8), EFAULT);
	CHECK_FAILS(syscall(SYS_sigaltstack, bad, NULL), EFAULT);
	CHECK_FAILS(syscall(SYS_sigaltstack, NULL, bad), EFAULT);
	CHECK_FAILS(syscall(SYS_execve, bad, none, none), EFAULT);
	CHECK_FAILS(syscall(SYS_execve, "/bin/true", bad, none), EFAULT);
	CHECK_FAILS(syscall(SYS_execve, "/bin/true", bad_list, none), EFAULT);
	CHECK_FAILS(syscall(SYS_execve, "/bin/true", none, bad), EFAULT);
	CHECK_FAILS(syscall(SYS_readlink, bad, none, 1), EFAULT);
	CHECK_FAILS(syscall(SYS_readlink, "/proc/self/exe", bad, 10), EFAULT);
	CHECK_FAILS(syscall(SYS_open, bad, O_RDONLY), EFAULT);
	CHECK_FAILS(syscall(SYS_arch_prctl, 0x1003 /* ARCH_GET_FS */, bad), EFAULT);
}

static void count_step(int number, siginfo_t *info, void *context)
{
	(void)number, (void)info;
	if (++faults == 3)
		registers_of(context)[REG_EFL] &= ~0x100;
}

EXOTIC_SCENARIO(program_single_steps_itself)
{
	int done = 0;

	handle(SIGTRAP, count_step, 0);
	__asm__ volatile("sub $128, %%rsp; pushf; orl $0x100, (%%rsp); popf; "
			 "nop; nop; mov %1, %0; add $128, %%rsp"
			 : "=r"(done)
			 : "m"(faults)
			 : "cc");
	CHECK(done == 2 && faults == 3);
}
