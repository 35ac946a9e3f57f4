/*
 * known_loop N: runs a loop of exactly 2 N instructions.
 * known_loop N EVENTS: counts it with the library, and prints the count and the read(2) calls made.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <tally/tally.h>

static void loop(uint64_t rounds)
{
#ifdef __aarch64__
	__asm__ volatile("1: subs %0, %0, 1\n b.ne 1b" : "+r"(rounds) : : "cc");
#else
	__asm__ volatile("1: dec %0\n jnz 1b" : "+r"(rounds) : : "cc");
#endif
}

int main(int argc, char **argv)
{
	uint64_t rounds = argc > 1 ? strtoull(argv[1], NULL, 10) : 1;
	struct tally_counters *counters, *calls;
	struct tally_reading before, after, reads;

	if (argc < 3) {
		loop(rounds);
		return 0;
	}
	if (tally_counters_open(argv[2], NULL, &counters) ||
	    tally_counters_open("syscalls:sys_enter_read", NULL, &calls) ||
	    tally_counters_start(counters) || tally_counters_start(calls) ||
	    tally_counters_read(counters, 0, &before))
		return 1;
	loop(rounds);
	if (tally_counters_read(counters, 0, &after) || tally_counters_stop(calls) ||
	    tally_counters_read(calls, 0, &reads))
		return 1;
	printf("%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", after.count - before.count, reads.count,
	       after.time_running - before.time_running);
	return 0;
}
