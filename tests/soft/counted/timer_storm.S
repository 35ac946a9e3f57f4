/*
 * A timer interrupts a loop of every kind of branch, and the number of signals is written out.
 * 11 instructions start it, a round has 8, and 13 end it. Too long to single-step.
 * expect: instructions=160000024 branches=100000000 conditional-branches=40000000
 * expect: taken-branches=89999999 calls=20000000 returns=20000000 indirect-branches=40000000
 * expect: loads=40000000 stores=20000000
 * each signal: instructions=4 branches=1 taken-branches=1 returns=1 loads=2 stores=1
 */
#include "counted.h"
_start:	handle 14, on_alarm
	xor %edi, %edi
	lea every_200us(%rip), %rsi
	system_call SYS_setitimer
	mov $20000000, %ebx
round:	lea function(%rip), %rax
	call *%rax
	jmp *next_pointer(%rip)
next:	test $1, %bl
	jz 1f
1:	dec %ebx
	jnz round

	xor %edi, %edi			/* SIG_BLOCK */
	lea everything(%rip), %rsi
	xor %edx, %edx
	system_call SYS_rt_sigprocmask
	mov $1, %edi
	lea signals(%rip), %rsi
	mov $8, %edx
	system_call SYS_write
	exit_with 0

function:
	ret
handler:
	incq signals(%rip)
	ret
	signal_action on_alarm, handler

	.data
every_200us:	.quad 0, 200, 0, 200
everything:	.quad -1
signals:	.quad 0
next_pointer:	.quad next
