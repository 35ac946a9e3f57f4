/*
 * The kernel's code in user space. Reading the clock there takes more instructions when a tick or a
 * whole second falls inside it. For repeatable counts, such a call counts only as its return.
 */
#pragma once

#include "base/macros.h"

enum vdso_role {
	VDSO_COUNTED, /* as all other code is */
	VDSO_ENTRY,   /* the instruction that stands for a whole call */
	VDSO_SILENT,
};

void vdso_start(uint64_t address);
enum vdso_role vdso_role_of(uint64_t pc);
