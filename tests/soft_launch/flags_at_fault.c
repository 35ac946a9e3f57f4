/* The instruction that would overwrite the flags faults instead, and the handler must see them. */
#include <setjmp.h>
#include <signal.h>
#include <stddef.h>
#include <ucontext.h>

enum {
	ARITHMETIC_FLAGS = 0x8d5,
	AFTER_EQUAL = 0x44, /* zero, and even parity */
};

static sigjmp_buf escape;
static volatile sig_atomic_t wrong;

static void check(int number, siginfo_t *info, void *context)
{
	const ucontext_t *interrupted = context;

	wrong |= info->si_addr ||
		 (interrupted->uc_mcontext.gregs[REG_EFL] & ARITHMETIC_FLAGS) != AFTER_EQUAL;
	siglongjmp(escape, number);
}

/* The branches make it a block of its own. */
#define FAULT_IN(instruction)                                                           \
	if (!sigsetjmp(escape, 1))                                                      \
	__asm__ volatile("cmp %%eax, %%eax; jne 1f; " instruction "; jne 1f; 1: ud2" :: \
				 : "rax", "cc")

int main(void)
{
	if (sigaction(SIGSEGV, &(struct sigaction){ .sa_sigaction = check, .sa_flags = SA_SIGINFO },
		      NULL))
		return 2;
	FAULT_IN("cmp 0, %%eax");
	FAULT_IN("test %%eax, 0");
	FAULT_IN("add 0, %%eax");
	FAULT_IN("incl 0");
	return wrong;
}
