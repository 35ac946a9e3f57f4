/*
 * Runs itself again with one more argument: 201 + 2 + 6 instructions, then 201 + 2 + 3.
 * expect: instructions=415 branches=202 conditional-branches=202 taken-branches=199 loads=2
 * expect: stores=1 status=5
 */
#include "counted.h"
_start:	spin 100
	cmpq $1, (%rsp)
	jne again
	lea self(%rip), %rdi
	lea arguments(%rip), %rsi
	mov %rdi, 8(%rsi)
	xor %edx, %edx
	system_call SYS_execve
	ud2
again:	exit_with 5

	.data
self:	.asciz "/proc/self/exe"
arguments:
	.quad self, 0, 0
