/*
 * The first thread runs 4 + 2 + 201 + 3 instructions, and the second 2 + 601 + 3.
 * Each ends only itself, so neither waits and the order does not matter.
 * expect: instructions=816 branches=402 conditional-branches=402 taken-branches=399
 */
#include "counted.h"
_start:	mov $0x10f00, %edi		/* CLONE_VM, FS, FILES, SIGHAND and THREAD */
	lea stack_top(%rip), %rsi
	system_call SYS_clone
	test %eax, %eax
	jz second
	spin 100
	xor %edi, %edi
	system_call SYS_exit

second:	spin 300
	xor %edi, %edi
	system_call SYS_exit

	.bss
	.skip 4096
stack_top:
