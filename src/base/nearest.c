#include "base/nearest.h"

#include <string.h>

static bool alike(char a, char b)
{
	return a == b || ((a | 0x20) == (b | 0x20) && (a | 0x20) >= 'a' && (a | 0x20) <= 'z');
}

size_t edit_distance(const char *a, const char *b)
{
	size_t a_length = strnlen(a, NEAREST_NAME_LIMIT), b_length = strnlen(b, NEAREST_NAME_LIMIT);
	uint8_t rows[3][NEAREST_NAME_LIMIT] = { 0 };

	if (MAX(a_length, b_length) == NEAREST_NAME_LIMIT)
		return SIZE_MAX;
	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = (uint8_t)j;
	for (size_t i = 1; i <= a_length; i++) {
		uint8_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *older = rows[(i + 1) % 3];

		row[0] = (uint8_t)i;
		for (size_t j = 1; j <= b_length; j++) {
			int best = above[j - 1] + !alike(a[i - 1], b[j - 1]);

			best = MIN(best, MIN(above[j], row[j - 1]) + 1);
			if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) &&
			    alike(a[i - 2], b[j - 1]))
				best = MIN(best, older[j - 2] + 1);
			row[j] = (uint8_t)best;
		}
	}
	return rows[a_length % 3][b_length];
}

struct nearest nearest_to(const char *typed)
{
	/* A name that differs in more than about a third of its letters is no help. */
	return (struct nearest){ .typed = typed, .distance = strlen(typed) / 3 + 2 };
}

void nearest_offer(struct nearest *nearest, const char *name)
{
	size_t distance = edit_distance(nearest->typed, name);

	if (distance >= nearest->distance || distance >= strlen(name))
		return;
	nearest->distance = distance;
	memcpy(nearest->name, name, strlen(name) + 1);
}

struct tally_error *nearest_suggest(const struct nearest *nearest, struct tally_error *error,
				    const char *otherwise)
{
	if (nearest->name[0])
		return error_with_remedy(error, "did you mean '%s'?", nearest->name);
	return error_with_remedy(error, "%s", otherwise);
}
