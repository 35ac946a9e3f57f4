/*
 * Prints three digits, none of which shows in the layout of its memory: a constant in its code, the
 * choice of a resolver that runs before its entry point, and what the code in the file `plugin`
 * returns. It runs enough other code to be worth keeping for its next start.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>

typedef int answer(void);

/* The test finds the constant by the marker. */
__attribute__((naked)) static int constant(void)
{
	__asm__("movabs $0x3172656b72616d5f, %rax; shr $56, %rax; sub $48, %eax; ret");
}

static int one(void)
{
	return 1;
}

static int two(void)
{
	return 2;
}

/* The C library cannot be called yet. */
__attribute__((used)) static answer *choose(void)
{
	long result = SYS_access;

	__asm__ volatile("syscall" : "+a"(result) : "D"("second"), "S"(0) : "rcx", "r11", "memory");
	return result ? one : two;
}

int chosen(void) __attribute__((ifunc("choose")));

int main(void)
{
	void *plugin =
		mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, open("plugin", O_RDONLY), 0);

	if (plugin == MAP_FAILED)
		return 1;
	__asm__ volatile(".rept 2000\n xor %%eax, %%eax; jz 1f; ud2; 1:\n .endr" : : : "rax", "cc");
	printf("%d%d%d\n", constant(), chosen(), ((answer *)plugin)());
	return 0;
}
