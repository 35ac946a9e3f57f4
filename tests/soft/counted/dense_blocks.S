/*
 * Writable code, in which each instruction is long and has to be rewritten: far more than a block
 * of the usual length has room for. 7 instructions to set up, 3 rounds of 202, and 3 to exit.
 * expect: instructions=616 branches=3 conditional-branches=3 taken-branches=2 loads=600
 */
#include "counted.h"
	.balign 4096
_start:	lea _start(%rip), %rdi
	mov $4096, %esi
	mov $7, %edx
	system_call SYS_mprotect
	mov $3, %ebx
	mov $0, %eax
round:	.rept 200
	.byte 0x2e, 0x2e, 0x2e, 0x2e
	imul $100000, cell(%rip), %rax
	.endr
	dec %ebx
	jnz round
	exit_with 0

	.data
cell:	.quad 1
