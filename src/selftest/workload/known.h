/* What selftest knows about the work of `tally-workload KIND N`. */
#pragma once

#define WORKLOAD_PROGRAM "tally-workload"
#define LOOP_FUNCTION "tally_known_loop"

/* The address that `writes` stores to; free in every layout, and in reach of 32 bits. */
#define WATCHED_ADDRESS 0x60000000

/* A turn of the loop has one branch, which is taken but for the last. */
#if defined(__x86_64__) || defined(__aarch64__) || defined(__powerpc64__)
#define INSTRUCTIONS_PER_TURN 4
#else
#define INSTRUCTIONS_PER_TURN 0 /* there is no loop for this architecture */
#endif
