/* Random bytes that are likely to be an instruction. */
#pragma once

#include "base/macros.h"
#include "testing.h"

/* Random bytes seldom have prefixes, or reach the later maps. */
static inline void invent(uint8_t *bytes, size_t size, uint64_t *seed)
{
	static const uint8_t prefixes[] = { 0x66, 0x66, 0xf2, 0xf3, 0x67, 0xf0, 0x2e, 0x64,
					    0x65, 0x40, 0x41, 0x48, 0x48, 0x4d, 0x4f };
	static const char *const escapes[] = { "",     "",         "",         "\x0f",
					       "\x0f", "\x0f\x38", "\x0f\x3a", "\xc5",
					       "\xc4", "\x62",     "\x8f" };
	const char *escape = escapes[random_below(seed, COUNT_OF(escapes))];
	size_t at = random_below(seed, 2) ? 0 : random_below(seed, random_below(seed, 16) ? 4 : 15);

	for (size_t i = 0; i < size; i++)
		bytes[i] = i < at ? prefixes[random_below(seed, sizeof(prefixes))]
				  : (uint8_t)random_next(seed);
	for (; *escape; escape++)
		bytes[at++] = (uint8_t)*escape;
	if (at && (bytes[at - 1] == 0xc4 || bytes[at - 1] == 0x62))
		bytes[at] &= 0xe7;
}
