/* What a system call has done to the program's pages, for the tools that put a price on faults. */
#pragma once

#include "translator/linux/arch.h"

/* For a call that has succeeded, as the program made it. Not under the lock. */
void page_changes_tell(const struct call *call, uint64_t result);

/* At once, and not only when memory is short. */
bool advice_empties_pages(int advice);
