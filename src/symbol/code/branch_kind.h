/* What kind of branch an instruction is, for hardware that records only its address. */
#pragma once

#include "symbol/symbol.h"

/* A PERF_BR_ value; PERF_BR_UNKNOWN unless the image is an x86-64 file with a branch there. */
uint8_t image_branch_kind_at(struct image *image, uint64_t position);
