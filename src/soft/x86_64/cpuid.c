/* The program sees the real processor, less the instructions that the decoder cannot read. */
#include <cpuid.h>

#include "soft/x86_64/dispatch.h"

enum {
	EXTENDED_FEATURE_LEAF = 7,
	NEWEST_FEATURE_SUBLEAF = 1,
};

/* SHA512, SM3, SM4, RAO-INT, CMPCCXADD, AMX-FP16, AVX-IFMA and MOVRS. */
#define HIDDEN_IN_EAX (0xfU | 1U << 7 | 1U << 21 | 1U << 23 | 1U << 31)

/* AVX-VNNI-INT8, AVX-NE-CONVERT, AMX-COMPLEX, AVX-VNNI-INT16, AVX10 and APX. */
#define HIDDEN_IN_EDX (1U << 4 | 1U << 5 | 1U << 8 | 1U << 10 | 1U << 19 | 1U << 21)

void emulate_cpuid(struct thread *thread)
{
	uint64_t *registers = thread->registers;
	unsigned leaf = (unsigned)registers[RAX], subleaf = (unsigned)registers[RCX];
	unsigned eax, ebx, ecx, edx;

	__cpuid_count(leaf, subleaf, eax, ebx, ecx, edx);
	if (leaf == EXTENDED_FEATURE_LEAF && subleaf == NEWEST_FEATURE_SUBLEAF) {
		eax &= ~HIDDEN_IN_EAX;
		edx &= ~HIDDEN_IN_EDX;
	}
	registers[RAX] = eax;
	registers[RBX] = ebx;
	registers[RCX] = ecx;
	registers[RDX] = edx;
}
