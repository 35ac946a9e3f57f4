/*
 * 50 rounds of 4 instructions, and a load that faults. The handler steps over it in 4 more.
 * expect: instructions=410 branches=100 conditional-branches=50 taken-branches=99 returns=50
 * expect: loads=100 stores=50
 */
#include "counted.h"
_start:	handle 11, on_fault
	mov $50, %ebx
round:	xor %eax, %eax
fault:	mov (%rax), %rax
resume:	nop
	dec %ebx
	jnz round
	exit_with 0

handler:
	addq $resume - fault, CONTEXT_RIP(%rdx)
	ret
	signal_action on_fault, handler
