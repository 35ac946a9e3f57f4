/* seven_times PROGRAM: runs it in seven children in turn, which are all alike until their exec. */
#include "../soft/counted/counted.h"
_start:	mov $7, %ebx
round:	system_call SYS_fork
	test %eax, %eax
	jz child
	wait_for_child
	dec %ebx
	jnz round
	exit_with 0

child:	mov 16(%rsp), %rdi
	lea 16(%rsp), %rsi
	xor %edx, %edx
	system_call SYS_execve
	ud2
