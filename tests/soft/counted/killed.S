/*
 * SIGKILL loses nothing: 2001 instructions to spin, and 6 to send it.
 * expect: instructions=2007 branches=1000 conditional-branches=1000 taken-branches=999 status=137
 */
#include "counted.h"
_start:	spin 1000
	system_call SYS_getpid
	mov %eax, %edi
	mov $9, %esi
	system_call SYS_kill
	exit_with 0
