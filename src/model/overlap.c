#include "model/overlap.h"

/* When the step could have started, had it needed nothing. */
static uint64_t start_of(struct overlap *overlap, const struct occasion *now)
{
	if (!is_within(now->parameters->window, overlap->window_start, now->progress)) {
		overlap->window_start = now->progress;
		overlap->waited = 0;
	}
	return now->clock - overlap->waited;
}

static uint64_t wait_for(const struct occasion *now, uint64_t done)
{
	uint64_t noticed = now->clock + now->parameters->hidden;

	return done > noticed ? done - noticed : 0;
}

uint64_t overlap_queue(struct overlap *overlap, const struct occasion *now, uint32_t spacing)
{
	overlap->port_free = MAX(overlap->port_free, now->clock) + spacing;
	return wait_for(now, overlap->port_free);
}

uint64_t overlap_load(struct overlap *overlap, const struct occasion *now, struct line line,
		      uint32_t latency)
{
	uint64_t done =
		late_loads_ready(&overlap->late, now, NEED_ADDRESS, start_of(overlap, now)) +
		latency;
	uint64_t wait = wait_for(now, done);

	/* The first to hold the program up is the one that the window waits behind. */
	if (!overlap->waited)
		overlap->window_start = now->progress;
	overlap->waited += wait;
	late_loads_add(&overlap->late, now, line, done);
	return wait;
}

/* What follows the branch can start only when it is resolved. */
uint64_t overlap_branch(struct overlap *overlap, const struct occasion *now)
{
	uint64_t start = start_of(overlap, now);
	uint64_t resolved = late_loads_ready(&overlap->late, now, NEED_ALL, start);

	if (resolved <= start)
		return 0;
	overlap->waited = now->clock - MIN(resolved, now->clock);
	return MAX(resolved, now->clock) - now->clock;
}
