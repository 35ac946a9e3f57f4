/* Finds, among the names offered to it, the one that a typo most likely meant. */
#pragma once

#include "base/error.h"

enum {
	NEAREST_NAME_LIMIT = 160
};

struct nearest {
	const char *typed;
	size_t distance;
	char name[NEAREST_NAME_LIMIT]; /* empty while nothing comes close */
};

struct nearest nearest_to(const char *typed);
void nearest_offer(struct nearest *nearest, const char *name);

/* Gives `error` the remedy "did you mean ...?", or `otherwise` if no name came close. */
RETURNS_ERROR struct tally_error *nearest_suggest(const struct nearest *nearest,
						  struct tally_error *error, const char *otherwise);

/* Edits between two names, ignoring case; a swap is one. SIZE_MAX past NEAREST_NAME_LIMIT. */
size_t edit_distance(const char *a, const char *b);
