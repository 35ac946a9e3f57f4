/* Where a count of work and the clock tell different stories, and what may explain it. */
#include "measure/comparison.h"
#include "soft/host/soft.h"

/* A measure has moved a lot if it surely grew, one way or the other, by this factor. */
#define LARGE_FACTOR 1.2
/* Another follows it if it grew by this share of that. */
#define FOLLOWING_SHARE 0.25

/* Whether `mover` has surely moved a lot, and `other` has not followed even as far as it may have.
 */
static bool runs_away(const struct series *mover, double other_low, double other_high)
{
	bool rises = mover->verdict == VERDICT_HIGHER;
	double factor = rises ? 1 + mover->change.low : 1 / (1 + mover->change.high);
	double other_factor = rises ? 1 + other_high : 1 / (1 + MAX(other_low, -0.99));

	return (rises || mover->verdict == VERDICT_LOWER) && factor >= LARGE_FACTOR &&
	       other_factor - 1 < FOLLOWING_SHARE * (factor - 1);
}

static bool disagree(const struct series *count, const struct series *time)
{
	if ((time->verdict == VERDICT_HIGHER && count->verdict == VERDICT_LOWER) ||
	    (time->verdict == VERDICT_LOWER && count->verdict == VERDICT_HIGHER))
		return true;
	return runs_away(time, count->change.estimate, count->change.estimate) ||
	       runs_away(count, time->change.low, time->change.high);
}

static struct tally_error *add_note(struct comparison *comparison, const char *note)
{
	return note ? array_push(&comparison->notes, note) : error_no_memory();
}

/* CPU time is the nearer to a count, so wall time is named only if that agrees. */
static struct tally_error *note_count(struct comparison *comparison, size_t command, size_t count)
{
	const struct series *series = comparison->contenders.items[command].series;
	const struct compared_measure *measures = comparison->measures.items;
	size_t time = comparison_cpu_time(comparison);

	if (!disagree(&series[count], &series[time]))
		time = MEASURE_WALL_TIME;
	if (!disagree(&series[count], &series[time]))
		return NULL;
	return add_note(comparison,
			arena_printf(&comparison->storage,
				     "Counts and time disagree for command %zu: %s changed by "
				     "%+.1f%%, but %s by %+.1f%%.",
				     command + 1, measures[count].gauge.name,
				     100 * series[count].change.estimate, measures[time].gauge.name,
				     100 * series[time].change.estimate));
}

static struct tally_error *advise(struct comparison *comparison, bool has_cycles)
{
	if (error_discard(soft_pmu_available()))
		return has_cycles ? NULL
				  : add_note(comparison,
					     "Instructions differ in cost; try -e cycles.");
	if (!has_cycles)
		TRY(add_note(comparison, "Instructions differ in cost: --soft -e cycles models "
					 "cache misses, mispredictions and slow instructions."));
	return add_note(comparison, "Contention between threads and waiting are not modelled; "
				    "soft/atomics/ and soft/syscalls/ hint at them.");
}

struct tally_error *comparison_note_disagreements(struct comparison *comparison)
{
	bool has_cycles = false;

	for (size_t command = 1; command < comparison->contenders.count; command++) {
		for (size_t m = 0; m < comparison->measures.count; m++) {
			enum gauge_work work = comparison->measures.items[m].gauge.work;

			has_cycles |= work == WORK_CYCLES;
			if (work != WORK_NONE)
				TRY(note_count(comparison, command, m));
		}
	}
	return comparison->notes.count ? advise(comparison, has_cycles) : NULL;
}
