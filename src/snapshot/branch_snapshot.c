#include "snapshot/branch_snapshot.h"

struct tally_error *branch_snapshot_locate(const struct branch_snapshot *snapshot, uint64_t address,
					   struct branch_end *end)
{
	*end = (struct branch_end){ 0 };
	TRY(tracker_resolve(snapshot->tracker, snapshot->thread, PERF_RECORD_MISC_CPUMODE_UNKNOWN,
			    address, &end->place));

	const struct dso *dso = end->place->dso;

	return dso && dso->image ? image_line_at(dso->image, end->place->position, &end->line)
				 : NULL;
}
