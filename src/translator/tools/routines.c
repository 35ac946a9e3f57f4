#include "translator/tools/routines.h"

#include <sys/mman.h>

#include "translator/core/replay.h"
#include "translator/core/system.h"
#include "translator/tools/model_counts.h"

enum {
	AREA_BYTES = 256 << 20,
	RUNS_BEFORE_ROUTINE = 12,
};

static struct replayer replayer, at_start;
static size_t area_size;

/* A thread in the cache cannot wait for the translator's lock, and need not wait for this one. */
static atomic_flag is_writing = ATOMIC_FLAG_INIT;

static bool has_room(void)
{
	return (size_t)(replayer.end - at_start.end) + 2 * ROUTINE_BYTE_LIMIT < area_size &&
	       (size_t)(replayer.rare_end - at_start.rare_end) + ROUTINE_BYTE_LIMIT < area_size;
}

static void write_routine(struct unit_slot *slot, const struct unit *unit)
{
	if (atomic_flag_test_and_set(&is_writing))
		return;
	if (slot->routine == replayer.plain_routine && has_room()) {
		struct routine_report report = model_counts_report(unit);

		__atomic_store_n(&slot->routine, arch_write_routine(&replayer, unit, &report),
				 __ATOMIC_RELEASE);
	}
	atomic_flag_clear(&is_writing);
}

/* Threads may lose each other's counts of runs, which only delays a routine. */
static const uint64_t *run_plainly(struct model *model, const uint64_t *entry)
{
	const struct unit *unit = entry_unit(model->options.slots, entry);

	if (++label_of(unit)->plain_runs >= RUNS_BEFORE_ROUTINE)
		write_routine((void *)((uintptr_t)model->options.slots + (uint32_t)*entry), unit);
	return model_run_entry(model, entry);
}

const void *routines_start(struct model_options *options)
{
	area_size = page_down(MIN(AREA_BYTES, system_scarce_space() / 128));

	uint8_t *hot = memory_reserve_growing(area_size), *rare = memory_reserve_growing(area_size);

	if (!hot || !rare || !fits_int32(2 * (rare - hot)) ||
	    kernel_call(SYS_mprotect, hot, area_size, PROT_READ | PROT_WRITE | PROT_EXEC) ||
	    kernel_call(SYS_mprotect, rare, area_size, PROT_READ | PROT_WRITE | PROT_EXEC))
		return NULL;
	replayer = (struct replayer){ options, hot, rare, run_plainly };
	arch_start_replayer(&replayer);
	at_start = replayer;
	options->replay = replayer.replay;
	options->last_routine = replayer.last_routine;
	return replayer.plain_routine;
}

void routines_unlock(void)
{
	atomic_flag_clear(&is_writing);
}

void routines_drop(void)
{
	replayer = at_start;
}
