/*
 * Code that replaces two nops by one, further on in the very block that is running.
 * 7 to set up; the first round has 6 instructions and the second 5; 3 to exit.
 * expect: instructions=21 branches=2 conditional-branches=2 taken-branches=1 stores=2
 */
#include "counted.h"
	.balign 4096
_start:	lea _start(%rip), %rdi
	mov $4096, %esi
	mov $7, %edx
	system_call SYS_mprotect
	mov $2, %ebx
	mov $0x9090, %eax
round:	mov %ax, patched(%rip)
patched:
	ud2
	mov $0x9066, %eax
	dec %ebx
	jnz round
	exit_with 0
