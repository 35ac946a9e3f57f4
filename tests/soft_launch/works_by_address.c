/* Runs a number of instructions that depends on where its code, stack, heap and mappings are. */
#include <stdint.h>
#include <stdlib.h>
#include <sys/auxv.h>

int main(void)
{
	void *small = malloc(1), *large = malloc(1 << 20);
	const uint64_t addresses[] = { (uintptr_t)&small, (uintptr_t)small, (uintptr_t)large,
				       (uintptr_t)main, *(const uint64_t *)getauxval(AT_RANDOM) };

	for (size_t i = 0; i < sizeof(addresses) / sizeof(addresses[0]); i++)
		for (volatile uint64_t left = addresses[i] % 999983; left;)
			left = left - 1;
	free(small);
	free(large);
	return 0;
}
