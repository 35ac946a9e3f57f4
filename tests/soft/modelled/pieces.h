/*
 * What the tests of the models build their programs from. %rbx starts at `data`, which is 32 MiB
 * of zeros and lies in the first set of every cache. No macro touches memory unless it says so.
 */
/* clang-format off */
#include "../counted/counted.h"

#define PAGE 4096
#define MIB (1 << 20)

.macro load at:vararg
	mov \at, %rax
.endm

.macro store at:vararg
	mov %rax, \at
.endm

.macro update at:vararg
	add %rax, \at
.endm

/* Loops until `done`, and counts in the register given. */
.macro repeat times, counter=%r14d
	mov $\times, \counter
99:
.endm

.macro done counter=%r14d
	dec \counter
	jnz 99b
.endm

/* `rounds` times over, does `access` to `count` words that lie `stride` bytes apart. */
.macro sweep access, count, stride, rounds=1, from=0
	mov $\rounds, %ebp
.Lround\@:
	mov $data + \from, %esi
	mov $\count, %ecx
.Lword\@:
	\access (%rsi)
	add $\stride, %rsi
	dec %ecx
	jnz .Lword\@
	dec %ebp
	jnz .Lround\@
.endm

/*
 * The same for code: it jumps through `count` places, from the start of the next page. What
 * follows begins at most 8 bytes into the last place.
 */
.macro hop count, stride, rounds=1
	mov $\rounds, %ebp
	jmp .Lround\@
	.balign PAGE, 0xcc
.Lround\@:
	.rept \count - 1
	jmp 98f
	.balign \stride, 0xcc
98:
	.endr
	dec %ebp
	jnz .Lround\@
.endm

/* The operands of a string instruction: a count, and two offsets into `data`. */
.macro strings count, from=0, to=MIB
	mov $\count, %ecx
	mov $data + \from, %esi
	mov $data + \to, %edi
.endm

/* Steps a congruential generator in %r15, and leaves its best bits in %eax. */
.macro random bits
	mov $6364136223846793005, %rax
	imul %rax, %r15
	inc %r15
	mov %r15, %rax
	shr $64 - \bits, %rax
.endm

.macro protect address, rights
	mov $\address, %edi
	mov $PAGE, %esi
	mov $\rights, %edx
	system_call SYS_mprotect
.endm

/*
 * 1 system call. On each `signal`, the handler does `action` and writes a byte out, which takes 2
 * more. It leaves without a return, so that it makes no access.
 */
.macro catch signal, action:vararg
	handle \signal, .Laction\@
	.pushsection .text, 1
.Lhandler\@:
	\action
	mov $1, %edi
	mov $_start, %esi
	mov $1, %edx
	system_call SYS_write
	add $8, %rsp
	signal_action .Laction\@, .Lhandler\@
	.popsection
.endm

/* 2 system calls. From here on, a signal is caught every 200 microseconds. */
.macro storm
	catch 14, nop
	xor %edi, %edi
	mov $.Lperiod\@, %esi
	xor %edx, %edx
	system_call SYS_setitimer
	.pushsection .data
.Lperiod\@:
	.quad 0, 200, 0, 200
	.popsection
.endm

/* These two go on in both tasks. A thread must end with end_thread, as must its parent. */
.macro start_thread
	mov $0x10f00, %edi		/* CLONE_VM, FS, FILES, SIGHAND and THREAD */
	mov $data + 32 * MIB, %esi
	system_call SYS_clone
.endm

.macro start_process
	system_call SYS_fork
.endm

.macro end_thread
	xor %edi, %edi
	system_call SYS_exit
.endm

/* Starts the program again, unless that has been done. It loads one word of the stack. */
.macro exec_once
	cmpq $1, (%rsp)
	jne .Lagain\@
	mov $.Lself\@, %edi
	mov $.Larguments\@, %esi
	xor %edx, %edx
	system_call SYS_execve
	ud2
	.pushsection .data
.Lself\@:
	.asciz "/proc/self/exe"
.Larguments\@:
	.quad .Lself\@, .Lself\@, 0
	.popsection
.Lagain\@:
.endm

	.bss
data:	.skip 32 * MIB
	.text
