/*
 * Where things go in the address space. From the top: the dynamic loader, the libraries, the code
 * cache, and a program that can go anywhere. That is their native order, on which the loader's
 * own instruction count depends, and it keeps them all within reach of the cache.
 */
#pragma once

#include "soft/x86_64/runtime.h"

/* For when the kernel would not turn randomisation off: below anything that it would choose. */
#define FIXED_MAPPING_TOP UINT64_C(0x6f0000000000)
#define FIXED_LOW_MAPPING_TOP UINT64_C(0x140000000000) /* where the stack has no limit */
#define FIXED_STACK_TOP UINT64_C(0x5f0000000000)
#define FIXED_HEAP UINT64_C(0x5e0000000000)

/* `own_loader` is where the translator's dynamic loader is. */
void layout_start(uint64_t own_loader);

/* Whether the addresses above are in use. */
bool layout_is_fixed_by_us(void);

/* Hints for mmap(). Each call of the first gives the next place down. */
uint64_t layout_below_libraries(uint64_t size);
uint64_t layout_above_libraries(void);

/* Maps inaccessible memory, and returns what mmap() does. */
long layout_reserve(uint64_t address, uint64_t size, int flags);
