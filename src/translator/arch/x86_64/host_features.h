/* What the real processor can do, whichever the program is shown. */
#pragma once

#include <cpuid.h>
#include <stdbool.h>

/* `bit` is one of cpuid.h's for the extended leaf's %ebx. */
static inline bool host_has_extension(unsigned bit)
{
	enum {
		EXTENDED_FEATURE_LEAF = 7
	};
	unsigned eax, ebx, ecx, edx;

	return __get_cpuid_count(EXTENDED_FEATURE_LEAF, 0, &eax, &ebx, &ecx, &edx) && (ebx & bit);
}
