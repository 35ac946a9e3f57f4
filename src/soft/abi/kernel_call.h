/*
 * System calls that leave errno alone, since under translation thread-local storage belongs to the
 * measured program. They return what the kernel does: a result, or a negated errno.
 */
#pragma once

#include <errno.h>
#include <sys/syscall.h>

#include "base/macros.h"

static inline long kernel_call_6(long number, long a, long b, long c, long d, long e, long f)
{
#ifdef __x86_64__
	register long r10 __asm__("r10") = d;
	register long r8 __asm__("r8") = e;
	register long r9 __asm__("r9") = f;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return number;
#else
	long result = syscall(number, a, b, c, d, e, f);

	return result == -1 ? -errno : result;
#endif
}

#define kernel_call(...) KERNEL_CALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define KERNEL_CALL_PADDED(number, a, b, c, d, e, f, ...) \
	kernel_call_6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

static inline bool kernel_failed(long result)
{
	return result < 0 && result > -4096;
}
