/* One snapshot, as text or as a line of JSON. */
#pragma once

#include "base/text.h"
#include "snapshot/branch_snapshot.h"

MUST_CHECK struct tally_error *print_snapshot_text(struct text *out,
						   const struct branch_snapshot *snapshot);
MUST_CHECK struct tally_error *print_snapshot_json(struct text *out,
						   const struct branch_snapshot *snapshot);
