/*
 * Neither the faulting instruction nor the rest of its block counts.
 * expect: instructions=23 branches=10 conditional-branches=10 taken-branches=9 stores=1 status=139
 */
#include "counted.h"
_start:	spin 10
	xor %eax, %eax
	push %rax
	mov (%rax), %rax
	pop %rax
	exit_with 0
