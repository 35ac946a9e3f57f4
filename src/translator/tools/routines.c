#include "translator/tools/routines.h"

#include <sys/mman.h>

#include "model/branches.h"
#include "translator/core/replay.h"
#include "translator/core/system.h"

enum {
	AREA_BYTES = 256 << 20,
	RUNS_BEFORE_ROUTINE = 56, /* by when its branch can have become steady */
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

static struct unit_slot *slot_of(const uint64_t *entry)
{
	return (void *)((uintptr_t)replayer.options->slots + *entry);
}

/*
 * The trace shows where to go on, until a routine begins or a branch may lead anywhere. A return
 * does not, if its call is on the path. Returns the number of legs.
 */
static size_t find_path(const struct model *model, const uint64_t *entry,
			struct leg legs[LEG_LIMIT])
{
	const struct unit_slot *first = slot_of(entry);
	int depth = 0;

	for (size_t count = 1;; count++) {
		const struct unit *unit = entry_unit(model->options.slots, entry);
		const struct unit_slot *next = slot_of(entry += unit->word_count);
		bool joins = next == first || next->routine != replayer.plain_routine;
		bool wavers = !branches_are_settled(model, unit, (uint16_t)next->signature);

		depth += !!(unit->flow & FLOW_CALLS) - !!(unit->flow & FLOW_RETURNS);
		if (next == &model->onward || depth < 0 || (count == LEG_LIMIT && !joins) ||
		    (wavers && !(unit->flow & FLOW_CONDITIONAL)))
			next = NULL;
		legs[count - 1] = (struct leg){ unit, model_client->report(unit), next, wavers };
		if (!next || joins)
			return count;
	}
}

static void write_routine(const struct model *model, const uint64_t *entry)
{
	struct leg legs[LEG_LIMIT];

	if (atomic_flag_test_and_set(&is_writing))
		return;
	if (slot_of(entry)->routine == replayer.plain_routine && has_room())
		__atomic_store_n(&slot_of(entry)->routine,
				 arch_write_routine(&replayer, legs, find_path(model, entry, legs)),
				 __ATOMIC_RELEASE);
	atomic_flag_clear(&is_writing);
}

/* Threads may lose each other's counts of runs, which only delays a routine. */
static const uint64_t *run_plainly(struct model *model, const uint64_t *entry)
{
	const struct unit *unit = entry_unit(model->options.slots, entry);

	/* The units after it on its path have not had their runs yet, and now never will. */
	if (++label_of(unit)->plain_runs >= RUNS_BEFORE_ROUTINE)
		write_routine(model, entry);
	return slot_of(entry)->routine == replayer.plain_routine ? model_run_entry(model, entry)
								 : entry;
}

const void *routines_start(struct model_options *options)
{
	area_size = page_down(MIN(AREA_BYTES, system_scarce_space() / 128));

	uint8_t *hot = memory_reserve_growing(area_size), *rare = memory_reserve_growing(area_size);

	if (!hot || !rare || !fits_int32(2 * (rare - hot)) ||
	    kernel_call(SYS_mprotect, hot, area_size, PROT_READ | PROT_WRITE | PROT_EXEC) ||
	    kernel_call(SYS_mprotect, rare, area_size, PROT_READ | PROT_WRITE | PROT_EXEC))
		return NULL;
	replayer = (struct replayer){ options, hot, rare, arch_can_extract_bits(), run_plainly };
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
