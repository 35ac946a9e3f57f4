/* A progress bar on standard error. */
#pragma once

#include "base/macros.h"

struct progress {
	bool visible;
	size_t done;
	size_t total;
	uint64_t began_ns;
};

/* It shows only on a terminal, and only if `wanted`. */
struct progress progress_begin(size_t total, bool wanted);

/* Draws it, as one more step starts. */
void progress_step(struct progress *progress, const char *activity);

/* Erases it. */
void progress_end(struct progress *progress);
