/*
 * A call through a bad pointer retires; it is the fetch after it that faults.
 * expect: instructions=2 branches=1 taken-branches=1 calls=1 indirect-branches=1 stores=1 status=139
 */
#include "counted.h"
_start:	mov $0x1234, %eax
	call *%rax
	exit_with 0
