/* Events take a descriptor for each CPU or thread, so a program may want all that it can have. */
#pragma once

/* Lifts the process's soft limit on open files. A workload still starts with the old one. */
void file_limit_raise(void);

/* For src/launch, in a child. */
void file_limit_restore(void);
