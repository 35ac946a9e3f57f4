/*
 * Calls that leave the choice of an address to the kernel. In a fixed layout the translator makes
 * that choice, by the kernel's rule: the highest gap that fits. Under the lock.
 */
#pragma once

#include "translator/linux/arch.h"

/* Each makes the call and returns its result. */
long place_mmap(const struct call *call);
long place_mremap(const struct call *call);
long place_shmat(const struct call *call, uint64_t size);
