/*
 * Sampling. One countdown for all code would make every block wait for the last, so each site
 * counts down on its own: its events are cut into windows of one period, and one event of each
 * window, chosen at random, is sampled. That has no bias, and cannot fall in step with a loop.
 */
#pragma once

#include "soft/x86_64/recover.h"

/* A counter has run out. True if the thread must now run lone blocks, to gather their branches. */
bool sampler_overflow(struct thread *thread, const struct whereabouts *found);

/* A lone block's branch has gone into the ring, and the thread is at its target. */
void sampler_note_branch(struct thread *thread);

/* Makes a counter that ran out unseen do so again. */
void sampler_repair(struct thread *thread, uint32_t site);

/* Sends the samples that are still gathering branches. Under the lock. */
void sampler_finish(struct thread *thread);

/* Forgets the windows, for counters that start again from zero. */
void sampler_clear(struct thread *thread);

/* Whether the stack at a counter must be that of the sampled instruction's function. */
bool sampler_reads_stacks(void);

/* In sample.c. `ip` is the sampled instruction; `pc` is where `registers` are from. */
struct sample {
	uint32_t sampler;
	uint64_t period;
	uint64_t ip;
	uint64_t pc;
	const uint64_t *registers;
};

void sample_send(struct thread *thread, const struct sample *sample);
