/*
 * Functions that lie a power of two apart. A table that goes by the low bits of an address puts
 * them all in one chain, and then these take many minutes.
 */
#include "scenario.h"

enum {
	FUNCTIONS = 30000,
	ROUNDS = 20,
};

static void write_functions(uint8_t *code, size_t stride, uint32_t first_result)
{
	CHECK(!mprotect(code, FUNCTIONS * stride, RW));
	for (uint32_t i = 0; i < FUNCTIONS; i++) {
		uint8_t *function = code + i * stride; /* mov $result, %eax; ret */

		function[0] = 0xb8;
		memcpy(function + 1, &(uint32_t){ first_result + i }, sizeof(uint32_t));
		function[5] = 0xc3;
	}
	CHECK(!mprotect(code, FUNCTIONS * stride, RX));
}

static void call_functions(size_t stride)
{
	uint8_t *code = mmap(NULL, FUNCTIONS * stride, PROT_NONE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	CHECK(code != MAP_FAILED);
	madvise(code, FUNCTIONS * stride, MADV_NOHUGEPAGE);
	for (uint32_t version = 0; version < 2; version++) {
		write_functions(code, stride, version);
		for (uint32_t i = 0; i < ROUNDS * FUNCTIONS; i++)
			CHECK_EQUAL(((uint32_t(*)(void))(code + i % FUNCTIONS * stride))(),
				    version + i % FUNCTIONS);
	}
}

SCENARIO(functions_64_kib_apart)
{
	call_functions(64 << 10);
}

SCENARIO(functions_32_mib_apart)
{
	call_functions(32 << 20);
}

static volatile sig_atomic_t ticks;

static void tick(int number, siginfo_t *info, void *context)
{
	(void)number, (void)info, (void)context;
	ticks++;
}

/* Such functions crowd each other out of the first table, so signals land in the later lookups. */
SCENARIO(aligned_functions_under_a_timer)
{
	handle(SIGALRM, tick, SA_RESTART);
	start_timer(200, 200);
	call_functions(64 << 10);
	start_timer(0, 0);
	CHECK(ticks);
}
