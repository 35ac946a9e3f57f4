/*
 * Starts itself 5 times over, and each child runs 2,000 blocks: enough to be worth keeping.
 * The parent runs 3 + 5 * 12 + 3 instructions, and a child 2 + 6, then 2 + 2000 * 5 + 3.
 * expect: instructions=50131 branches=30021 conditional-branches=10021 taken-branches=30014
 * expect: calls=10000 returns=10000 loads=10006 stores=10005
 */
#include "counted.h"
_start:	cmpq $1, (%rsp)
	jne again
	mov $5, %ebx
round:	system_call SYS_fork
	test %eax, %eax
	jz child
	wait_for_child
	dec %ebx
	jnz round
	exit_with 0

child:	lea self(%rip), %rdi
	lea arguments(%rip), %rsi
	mov %rdi, 8(%rsi)
	xor %edx, %edx
	system_call SYS_execve
	ud2

again:	.rept 2000
	call function
	xor %eax, %eax
	jz 1f
	ud2
1:	nop
	.endr
	exit_with 0

function:
	ret

	.data
self:	.asciz "/proc/self/exe"
arguments:
	.quad self, 0, 0
