/*
 * Loads (L) and stores (S), 10 times. A round has 27 instructions, with 12 L and 10 S.
 * expect: instructions=275 branches=10 conditional-branches=10 taken-branches=9
 * expect: loads=120 stores=100
 */
#include "counted.h"
_start:	mov $10, %ebx
	lea cells(%rip), %r8
round:	mov (%r8), %rax			/* L */
	mov %rax, 8(%r8)		/* S */
	add %rax, cells(%rip)		/* L S */
	cmp %rax, 16(%r8)		/* L */
	lea 8(%r8, %rax), %rdx
	nopl 8(%r8)
	push %rax			/* S */
	pop %rax			/* L */
	pushq (%r8)			/* L S */
	popq 8(%r8)			/* L S */
	xchg %rax, 24(%r8)		/* L S */
	lock incq 32(%r8)		/* L S */
	movdqu (%r8), %xmm0		/* L */
	movdqu %xmm0, 48(%r8)		/* S */
	setc 64(%r8)			/* S */
	cmovc (%r8), %rdx		/* L */
	mov %r8, %rsi
	lea 128(%r8), %rdi
	mov $100, %ecx
	rep movsb			/* L S, once for all its repeats */
	lodsb				/* L */
	pxor %xmm0, %xmm0
	bswap %rdx
	cld
	nop
	dec %ebx
	jnz round
	exit_with 0

	.bss
cells:	.skip 256
