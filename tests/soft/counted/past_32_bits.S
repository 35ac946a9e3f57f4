/*
 * One block runs 2^32 + 5 times. Too long to single-step.
 * expect: instructions=8589934606 branches=4294967301 conditional-branches=4294967301
 * expect: taken-branches=4294967300
 */
#include "counted.h"
_start:	spin 0x100000005
	exit_with 0
