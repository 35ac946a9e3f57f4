/* What goes into a sample. */
#pragma once

#include "translator/core/thread.h"

/* `ip` is the sampled instruction; `pc` is where `registers` are from. */
struct sample {
	uint32_t sampler;
	uint64_t period;
	uint64_t ip;
	uint64_t pc;
	const uint64_t *registers;
	bool has_returned; /* since `ip`, so that `pc` is in its caller */
};

void sample_send(struct thread *thread, const struct sample *sample);
