/* Which earlier loads a step needs, found by reading the trace backwards from it. */
#pragma once

#include "model/history.h"

/* A load that missed. Later ones of the bytes around it are taken to wait for the same line. */
struct source {
	uint64_t place;
	size_t position;
	uint32_t lag; /* 0; or one more than the ticks from its arrival to the step's start */
};

enum need {
	NEED_ADDRESS,
	NEED_ALL, /* that the step reads */
};

/*
 * Fills in the lags. There is at least one source. They come newest first, and lie in the history,
 * no more than WINDOW_LIMIT instructions before the step.
 */
void dependence_find(const struct occasion *now, enum need need, struct source *sources,
		     size_t count);
