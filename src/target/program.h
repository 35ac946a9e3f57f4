/* Finding a command's program on PATH, by the rules of execvp(). */
#pragma once

#include <limits.h>

#include "base/macros.h"

struct program_search {
	const char *name;
	const char *folders; /* those that are left, or NULL after the last */
	char path[PATH_MAX];
};

void program_search_start(struct program_search *search, const char *name);

/* Sets `path` to the next candidate. A name with a slash is its only one. */
bool program_search_next(struct program_search *search);

/* Whether an exec that failed with this errno leaves the next candidate worth trying. */
bool program_search_goes_on(const struct program_search *search, int code);

/* The first candidate that is an executable file. False if there is none. */
bool program_find(const char *name, char path[PATH_MAX]);
