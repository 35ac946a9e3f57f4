/*
 * 10 instructions to set up, 20 rounds of 6 with a handler of 4, and 3 to exit.
 * expect: instructions=213 branches=40 conditional-branches=20 taken-branches=39 returns=20 loads=20
 */
#include "counted.h"
_start:	handle 10, on_signal
	system_call SYS_getpid
	mov %eax, %ebp
	mov $20, %ebx
round:	mov %ebp, %edi
	mov $10, %esi
	system_call SYS_kill
	dec %ebx
	jnz round
	exit_with 0

handler:
	nop
	ret
	signal_action on_signal, handler
