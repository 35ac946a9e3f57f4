/*
 * Three branches that are first taken at different times, and then often: in the last 3,000, 2,000
 * and 1,000 of 4,000 rounds. Every round has 8 instructions, and a branch not taken adds one.
 * expect: instructions=38004 branches=16000 conditional-branches=16000 taken-branches=9999
 */
#include "counted.h"
_start:	mov $4000, %ebx
round:	.irp last, 3000, 2000, 1000
	cmp $\last, %ebx
	jbe 1f
	nop
1:
	.endr
	dec %ebx
	jnz round
	exit_with 0
