/*
 * A read-only slot holds something that is no address, so it is the jump itself that faults.
 * expect: instructions=1 status=139
 */
#include "counted.h"
_start:	nop
	jmp *slot(%rip)

	.section .rodata
	.balign 8
slot:	.quad 0x4000000000000000
