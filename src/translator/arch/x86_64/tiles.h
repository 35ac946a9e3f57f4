/*
 * AMX. A process must ask for the tile registers, and their 8 KiB are in a thread's signal frames
 * only once that thread has used them. Their configuration is in every frame.
 */
#pragma once

#include "translator/linux/arch.h"

enum {
	TILE_CONFIG_FEATURE = 1 << 17, /* these two as in XCR0 */
	TILE_DATA_FEATURE = 1 << 18,
	TILE_FEATURES = TILE_CONFIG_FEATURE | TILE_DATA_FEATURE,
};

/* `frame_size` is AT_MINSIGSTKSZ: that of a signal frame with every feature. */
void tiles_start(uint64_t frame_size);

/* arch_prctl(ARCH_REQ_XCOMP_PERM). The kernel cannot check signal stacks that it does not know. */
long tiles_request(struct thread *thread, const struct call *call);

/* Whether sigaltstack() may set a stack of this size. */
bool tiles_allow_signal_stack(uint64_t size);

/* Whether a frame is to hold the tiles' contents, given the features of the kernel's last. */
bool tiles_belong_in_frame(uint64_t features);

/* Empties and unconfigures them. Only where XCR0 has TILE_FEATURES. */
static inline void tiles_release(void)
{
	__asm__ volatile("tilerelease");
}
