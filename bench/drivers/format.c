/* Formats numbers and strings with stb_sprintf. */
#include <stb/stb_sprintf.h>
#include <stdio.h>

int main(void)
{
	unsigned long sum = 0;

	for (int i = 0; i < 500000; i++) {
		char line[128];
		int length = stbsp_snprintf(line, sizeof(line), "%d %-12s %08x %.3f %g", i,
					    &"a few words"[i % 8], i * 7919U, i / 7.0, i * 1e-3);

		sum = sum * 31 + line[i % length];
	}
	return printf("%lu\n", sum) < 0;
}
