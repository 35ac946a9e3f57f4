/*
 * Forks 200 children, one after another. Each runs 2 instructions to find that it is one, 201 to
 * spin, and 6 to send itself SIGKILL.
 */
#include "../soft/counted/counted.h"
_start:	mov $200, %ebx
again:	system_call SYS_fork
	test %eax, %eax
	jz child
	mov %eax, %edi
	xor %esi, %esi
	xor %edx, %edx
	xor %r10d, %r10d
	system_call SYS_wait4
	dec %ebx
	jnz again
	exit_with 0
child:	spin 100
	system_call SYS_getpid
	mov %eax, %edi
	mov $9, %esi
	system_call SYS_kill
