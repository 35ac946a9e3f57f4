/*
 * 70,000 instructions without a branch, run 3 times: more than fits in 16 bits, or in a page.
 * Too long to single-step.
 * expect: instructions=210010 branches=3 conditional-branches=3 taken-branches=2 loads=105000
 */
#include "counted.h"
_start:	mov $3, %ebx
round:	.rept 35000
	add cell(%rip), %rax
	nop
	.endr
	dec %ebx
	jnz round
	exit_with 0

	.data
cell:	.quad 1
