/* What a signal frame holds beyond the vector registers, and who may use AMX. */
#include <sys/auxv.h>

#include "scenario.h"

enum {
	REQUEST_FEATURE = 0x1023,
	TILE_DATA = 18,
	BOUND_REGISTERS = 3 << 3, /* MPX, which Linux has dropped */
	APX = 1 << 19,            /* hidden from translated programs */
	DESCRIPTION_AT = 464,
	ROW_BYTES = 64,
};

static struct _fpx_sw_bytes seen;

static void read_description(int number, siginfo_t *info, void *context)
{
	(void)number, (void)info;
	memcpy(&seen, (char *)((ucontext_t *)context)->uc_mcontext.fpregs + DESCRIPTION_AT,
	       sizeof(seen));
}

static void print_frame(signal_handler *handler)
{
	handle(SIGUSR1, handler, 0);
	raise(SIGUSR1);
	printf("%#llx %u\n", (unsigned long long)seen.xstate_bv & ~(BOUND_REGISTERS | APX),
	       seen.xstate_size);
}

static int set_signal_stack(size_t size)
{
	return sigaltstack(&(stack_t){ .ss_sp = map_pages(16, RW), .ss_size = size }, NULL) ? errno
											    : 0;
}

static int ask_for_tiles(void)
{
	return syscall(SYS_arch_prctl, REQUEST_FEATURE, TILE_DATA) ? errno : 0;
}

/* The answers differ from one processor to the next, but not from the native run's. */
SCENARIO(tiles_need_a_large_signal_stack)
{
	size_t least = getauxval(AT_MINSIGSTKSZ) ?: PAGE;

	print_frame(read_description);
	printf("%d\n", set_signal_stack(PAGE));
	printf("%d\n", ask_for_tiles());
	printf("%d\n", set_signal_stack(least + 1));
	printf("%d\n", ask_for_tiles());
	printf("%d\n", set_signal_stack(PAGE));
	print_frame(read_description);
}

/* Makes tile 0 one row, and fills it. */
static void load_tile(uint8_t value)
{
	static const uint8_t configuration[64] = { [0] = 1, [16] = ROW_BYTES, [48] = 1 };
	uint8_t row[ROW_BYTES];

	memset(row, value, sizeof(row));
	__asm__ volatile("ldtilecfg %0; tileloadd (%1, %2), %%tmm0"
			 :
			 : "m"(configuration), "r"(row), "r"((long)ROW_BYTES)
			 : "memory");
}

static bool tiles_are_configured(void)
{
	uint8_t configuration[64] = { 0 };

	__asm__ volatile("sttilecfg %0" : "=m"(configuration));
	return configuration[0];
}

static void overwrite_tile(int number, siginfo_t *info, void *context)
{
	read_description(number, info, context);
	CHECK(!tiles_are_configured());
	load_tile(9);
}

SCENARIO(tiles_survive_a_handler_that_uses_them)
{
	uint8_t row[ROW_BYTES] = { 0 };

	if (ask_for_tiles())
		skip("this CPU has no AMX");
	print_frame(overwrite_tile);
	CHECK(!tiles_are_configured());
	load_tile(7);
	print_frame(overwrite_tile);
	CHECK(seen.xstate_bv >> TILE_DATA & 1);
	__asm__ volatile("tilestored %%tmm0, (%0, %1)"
			 :
			 : "r"(row), "r"((long)ROW_BYTES)
			 : "memory");
	CHECK(row[0] == 7 && row[ROW_BYTES - 1] == 7);
}
