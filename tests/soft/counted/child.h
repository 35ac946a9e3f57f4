/* The body of fork.S and vfork.S. */
/* clang-format off */
#include "counted.h"
_start:	spin 100
	system_call CREATE_CHILD
	test %eax, %eax
	jz child
	wait_for_child
	exit_with 0

child:	spin 300
	exit_with 0
