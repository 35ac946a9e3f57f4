/*
 * The parent runs 201 + 2 + 2 + 6 + 3 instructions, and the child 2 + 601 + 3.
 * expect: instructions=820 branches=402 conditional-branches=402 taken-branches=399
 */
#define CREATE_CHILD SYS_vfork
#include "child.h"
