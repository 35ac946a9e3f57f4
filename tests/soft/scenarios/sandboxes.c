/* Programs that restrict themselves, or lay claim to the address space. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <time.h>

#include "scenario.h"

#define LOAD_NUMBER BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))

static void install(struct sock_filter *rules, unsigned short count)
{
	CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	CHECK(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ count, rules }));
}

static void answer_for_the_kernel(int number, siginfo_t *info, void *context)
{
	CHECK(number == SIGSYS && info->si_syscall == SYS_getppid);
	CHECK_EQUAL(info->si_call_addr, registers_of(context)[REG_RIP]);
	CHECK_EQUAL(((uint16_t *)info->si_call_addr)[-1], 0x050f);
	registers_of(context)[REG_RAX] = 12345;
}

SCENARIO(seccomp_traps_a_call)
{
	struct sock_filter rules[] = {
		LOAD_NUMBER,
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getppid, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	handle(SIGSYS, answer_for_the_kernel, 0);
	install(rules, 4);
	CHECK_EQUAL(getppid(), 12345);
}

static void greet_and_exit(void)
{
	char text[32];

	CHECK(write(1, text, snprintf(text, sizeof(text), "%g\n", 1.5)) > 0);
	syscall(SYS_exit, 0);
}

EXOTIC_SCENARIO(seccomp_allows_only_what_the_program_calls)
{
	struct sock_filter rules[] = {
		LOAD_NUMBER,
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	install(rules, 5);
	greet_and_exit();
}

EXOTIC_SCENARIO(seccomp_strict_mode)
{
	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT))
		skip("a resource limit or sandbox is in the way: a seccomp filter is in place");
	greet_and_exit();
}

EXOTIC_SCENARIO(exec_where_memory_may_not_be_both_written_and_run)
{
	if (prctl(65 /* PR_SET_MDWE */, 1, 0, 0, 0))
		skip("needs Linux 6.3: PR_SET_MDWE");
	execl("/bin/echo", "echo", "ran", NULL);
	CHECK(false);
}

/* Emulators and sanitizers do, and take it for granted that the range is free. */
EXOTIC_SCENARIO(program_claims_fixed_addresses)
{
	const size_t ranges[][2] = { { 0x40000000, 0x100000000 },
				     { 0x560000000000, 0x600000000000 } };

	for (size_t i = 0; i < 2; i++) {
		char *start = (char *)ranges[i][0];
		size_t size = ranges[i][1] - ranges[i][0];

		if ((size_t)((char *)sbrk(0) + (1 << 30) - start) < size + (2UL << 30))
			continue;
		CHECK(mmap(start, size, PROT_NONE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1,
			   0) == start);
	}
	greet_and_exit();
}

static void call_vsyscall_page(void)
{
	CHECK(labs(((time_t(*)(void *))0xffffffffff600400)(NULL)-time(NULL)) < 100);
}

/* Old static programs do. Whether it works is up to the kernel's configuration. */
EXOTIC_SCENARIO(vsyscall_page)
{
	printf("%d\n", status_in_child(call_vsyscall_page));
}
