/* A progress bar on standard error. */
#pragma once

#include "base/macros.h"

struct progress {
	bool visible;
	uint64_t began_ns;
};

/* It shows only on a terminal, and only if `wanted`. */
struct progress progress_begin(bool wanted);

/* Draws it, as one more step starts: a comparison_observer whose context is the bar. */
void progress_step(void *context, size_t done, size_t total, const char *activity);

/* Erases it. */
void progress_end(struct progress *progress);
