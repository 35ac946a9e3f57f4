/* Branches through a read-only table follow it when it is changed. */
#include "counted.h"
_start:	/* 24, 52 in all, 1 call */
	mov $2, %ebx
1:	call *call_slot(%rip)
	call jumps
	mov $3, %edx
	call protect
	movq $second, call_slot(%rip)
	movq $second, jump_slot(%rip)
	mov $1, %edx
	call protect
	dec %ebx
	jnz 1b
	exit_with 0

jumps:	/* 2, 5 in all, 2 calls */
	jmp *jump_slot(%rip)

first:	/* 2, 2 in all, 2 calls */
	ret

second:	/* 4, 4 in all, 2 calls */
	nop
	ret

protect:	/* 20, 20 in all, 4 calls */
	mov $call_slot, %edi
	mov $4096, %esi
	system_call SYS_mprotect
	ret

	.section .rodata
	.balign 4096
call_slot:
	.quad first
jump_slot:
	.quad first
	.balign 4096
