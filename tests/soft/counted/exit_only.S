/*
 * The exit call counts.
 * expect: instructions=3 status=7
 */
#include "counted.h"
_start:	exit_with 7
