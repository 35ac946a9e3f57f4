/* Which earlier loads a step needs, found by reading the trace backwards from it. */
#pragma once

#include "model/history.h"

struct line {
	uint64_t start;
	uint64_t size;
};

/* A load that missed. Later ones in its line, or just beside that, are taken to wait for it. */
struct source {
	uint64_t progress; /* before its step, which this tells wherever the trace is cut */
	uint64_t place;    /* of its entry */
	struct line line;
	uint32_t lag; /* 0; or one more than the ticks from its arrival to the step's start */
};

enum need {
	NEED_ADDRESS,
	NEED_ALL, /* that the step reads */
};

/*
 * Fills in the lags, which come as 0. There is at least one source. They come newest first, and
 * lie in the history, no more than WINDOW_LIMIT instructions before the step.
 */
void dependence_find(const struct occasion *now, enum need need, struct source *sources,
		     size_t count);
