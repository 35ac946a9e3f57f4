/* The x87, SSE, AVX, AVX-512 and AMX registers, in the format of XSAVE and of signal frames. */
#pragma once

#include "base/macros.h"

struct frame_state {
	uint8_t bytes[12288];
} __attribute__((aligned(64)));

/* As at the start of a signal handler. */
void vector_state_reset_for_handler(void);

/* Saves them with the marks that the kernel puts in a signal frame, and returns the size. */
size_t vector_state_save_for_frame(struct frame_state *state, bool with_tiles);

/* The features that such a frame has room for. */
uint64_t vector_state_features_of(const void *frame);

/* False if the program has spoilt the frame. */
bool vector_state_restore_from_frame(uint64_t address);
