/* Programs that the kernel will not let anyone observe. */
#pragma once

#include <stdbool.h>

/*
 * Whether the command `name`, found as execvp() finds it, gains privileges or cannot be read. The
 * kernel takes a task's counters away when it execs such a program, and says nothing.
 */
bool command_sheds_counters(const char *name);
