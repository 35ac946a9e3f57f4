/* Of every 100 turns, 70 call common(), 25 occasional() and 5 rare(), in no fixed pattern. */
#include <stdint.h>
#include <stdio.h>

#define NOINLINE __attribute__((noinline))

static volatile uint32_t sink;

NOINLINE static void common(void)
{
	sink += 1;
}

NOINLINE static void occasional(void)
{
	sink += 2;
}

NOINLINE static void rare(void)
{
	sink += 3;
}

NOINLINE static void never(void)
{
	sink += 4;
}

NOINLINE static void dispatch(uint32_t percent)
{
	if (percent < 70)
		common();
	else if (percent < 95)
		occasional();
	else
		rare();
	sink ^= percent;
}

int main(int argc, char **argv)
{
	uint64_t state = 1;

	(void)argv;
	for (int turn = 0; turn < 4000000; turn++) {
		state = state * 6364136223846793005 + 1442695040888963407;
		dispatch((uint32_t)(state >> 32) % 100);
		if (argc > 1)
			never();
	}
	printf("%u\n", sink);
	return 0;
}
