/* A recording's counted events, rebuilt from its header and its event updates. */
#pragma once

#include "perfdata/header.h"
#include "target/count_table.h"

/* Makes an event for each of the header's. */
MUST_CHECK struct tally_error *stored_events_open(const struct perfdata_header *header,
						  struct tally_events **list);

/*
 * Applies the body of an event update to `list`, unless that is NULL, and to the table's outcomes.
 * Damage sets its `overrun`.
 */
MUST_CHECK struct tally_error *
stored_events_update(const struct perfdata_header *header, struct cursor *update,
		     struct tally_events *list, struct count_table *table, struct arena *strings);
