/* The x87, SSE, AVX and AVX-512 registers, in the format of XSAVE and of signal frames. */
#pragma once

#include "base/macros.h"

struct vector_state {
	uint8_t bytes[4096];
} __attribute__((aligned(64)));

/* `state` starts as zeroes. */
void vector_state_save(struct vector_state *state);
void vector_state_restore(const struct vector_state *state);

/* As at the start of a program or a signal handler. */
void vector_state_reset(void);

/* Saves them with the marks that the kernel puts in a signal frame, and returns the size. */
size_t vector_state_save_for_frame(struct vector_state *state);

/* False if the program has spoilt the frame. */
bool vector_state_restore_from_frame(uint64_t address);
