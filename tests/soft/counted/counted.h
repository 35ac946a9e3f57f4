/*
 * Programs small enough to count on paper. Each says what it does in "expect:" lines, which the
 * tests hold both the oracle and the software PMU to. Events that a program leaves out are 0.
 */
/* clang-format off */
#include <sys/syscall.h>

	.section .note.GNU-stack, "", @progbits
	.text
	.globl _start

/* 2 instructions */
.macro system_call number
	mov $\number, %eax
	syscall
.endm

/* 3 instructions */
.macro exit_with status
	mov $\status, %edi
	system_call SYS_exit_group
.endm

/* 2 * times + 1 instructions; `times` conditional branches, of which all but one are taken */
.macro spin times
	mov $\times, %rcx
.Lspin\@:
	dec %rcx
	jnz .Lspin\@
.endm

/* 6 instructions; `action` is a struct that signal_action defined */
.macro handle signal, action
	mov $\signal, %edi
	lea \action(%rip), %rsi
	xor %edx, %edx
	mov $8, %r10d
	system_call SYS_rt_sigaction
.endm

/* Returning from `handler` takes 2 instructions after its ret. */
.macro signal_action name, handler
	.pushsection .data
\name:	.quad \handler, 0x04000004 /* SA_RESTORER | SA_SIGINFO */, .Lrestore\@, 0
	.popsection
.Lrestore\@:
	system_call SYS_rt_sigreturn
.endm

/* 6 instructions */
.macro wait_for_child
	mov $-1, %edi
	xor %esi, %esi
	xor %edx, %edx
	xor %r10d, %r10d
	system_call SYS_wait4
.endm

/* Where a handler finds the interrupted %rip, from its third argument. */
#define CONTEXT_RIP 168
