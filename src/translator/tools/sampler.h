/* Sampling an event that no step tells of, as the tool that finds it goes along. */
#pragma once

#include "translator/tools/sample.h"

/*
 * So many grains of the event have gone by, the last of them at `sample`, whose sampler and period
 * are filled in here. Returns how many more it takes for a sample to be due.
 */
uint64_t sampler_advance(struct thread *thread, enum soft_event event, uint64_t grains,
			 struct sample sample);
