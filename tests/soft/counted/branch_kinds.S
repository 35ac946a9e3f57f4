/*
 * Every kind of branch, 100 times. A round has 26 instructions; 4 more start and end the program.
 * Of its 19 branches, 8 are conditional; 3 of those fall through, as does the last jnz.
 * expect: instructions=2604 branches=1900 conditional-branches=800 taken-branches=1599
 * expect: calls=400 returns=400 indirect-branches=400 loads=600 stores=500
 */
#include "counted.h"
_start:	mov $100, %ebx
round:	call plain			/* 1, 2 */
	lea plain(%rip), %rax		/* 3 */
	call *%rax			/* 4, 5 */
	call *plain_pointer(%rip)	/* 6, 7 */
	push %rax			/* 8 */
	call pops_argument		/* 9, 10 */
	jmp 1f				/* 11 */
	ud2
1:	lea 2f(%rip), %rax		/* 12 */
	notrack jmp *%rax		/* 13 */
2:	jmp *next_pointer(%rip)		/* 14 */
next:	xor %ecx, %ecx			/* 15 */
	jz 3f				/* 16: taken, although to the next instruction */
3:	jnz 4f				/* 17: not taken */
4:	jrcxz 5f			/* 18: taken */
	ud2
5:	mov $3, %ecx			/* 19 */
6:	loop 6b				/* 20, 21: taken; 22: not */
	inc %ecx			/* 23 */
	jrcxz 6b			/* 24: not taken */
	dec %ebx			/* 25 */
	jnz round			/* 26 */
	exit_with 0

plain:	rep ret
pops_argument:
	ret $8

	.data
plain_pointer:	.quad plain
next_pointer:	.quad next
