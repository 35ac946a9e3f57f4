#include "soft/x86_64/layout.h"

#include <sys/mman.h>
#include <sys/personality.h>

#define LARGEST_FENCE ((UINT64_C(1) << 47) - FIXED_MAPPING_TOP)

enum {
	LIBRARY_ROOM = 512 << 20,
	PROBE_BYTES = 1 << 20, /* more than any gap between the translator's libraries */
};

static bool fixed_by_us;
static uint64_t below, above;

long layout_reserve(uint64_t address, uint64_t size, int flags)
{
	return kernel_call(SYS_mmap, address, size, PROT_NONE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
}

/* The kernel puts a new mapping in the highest gap that it fits. */
static void fill_gaps_above(uint64_t floor)
{
	for (uint64_t size = PROBE_BYTES / 2; size >= PAGE_BYTES;) {
		long plug = layout_reserve(0, size, 0);

		if (!kernel_failed(plug) && (uint64_t)plug >= floor)
			continue;
		if (!kernel_failed(plug))
			kernel_call(SYS_munmap, plug, size);
		size /= 2;
	}
}

/* As under `setarch -L` or vm.legacy_va_layout, where the room above a mapping has no end. */
static bool mappings_ascend(uint64_t probe)
{
	long next = layout_reserve(0, PROBE_BYTES, 0);

	if (kernel_failed(next))
		return false;
	kernel_call(SYS_munmap, next, PROBE_BYTES);
	return (uint64_t)next > probe;
}

/* Takes the room from a fixed address up to `top`, and returns that address; or 0. */
static uint64_t fence_off(uint64_t top)
{
	uint64_t start = top > FIXED_MAPPING_TOP ? FIXED_MAPPING_TOP : FIXED_LOW_MAPPING_TOP;

	if (top <= start || top - start > LARGEST_FENCE ||
	    kernel_failed(layout_reserve(start, top - start, MAP_FIXED_NOREPLACE)))
		return 0;
	return start;
}

void layout_start(uint64_t own_loader)
{
	long persona = kernel_call(SYS_personality, 0xffffffff);
	long probe = layout_reserve(0, PROBE_BYTES, 0);
	uint64_t top = (uint64_t)probe;

	if (kernel_failed(probe))
		return;
	fixed_by_us = !process.settings.aslr && (persona < 0 || !(persona & ADDR_NO_RANDOMIZE));

	uint64_t fence = fixed_by_us ? fence_off(top) : 0;

	if (fence)
		top = fence;
	else
		above = roundup(own_loader + PROBE_BYTES, HUGE_PAGE_BYTES);
	process.other_bytes += fixed_by_us ? LARGEST_FENCE : 0;
	if (!mappings_ascend((uint64_t)probe))
		fill_gaps_above(top);
	below = top - LIBRARY_ROOM;
}

bool layout_is_fixed_by_us(void)
{
	return fixed_by_us;
}

uint64_t layout_below_libraries(uint64_t size)
{
	below = below > size ? (below - size) & -(uint64_t)HUGE_PAGE_BYTES : 0;
	return below;
}

uint64_t layout_above_libraries(void)
{
	return above;
}
