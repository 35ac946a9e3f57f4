/* Which places are summed together: all of them, or by CPU, core, socket, thread and so on. */
#pragma once

#include "count/result.h"
#include "target/count_table.h"

struct bucket_map {
	enum aggregation aggregation;
	int cache_level;
	ARRAY(size_t) bucket_of; /* for each place */
	ARRAY(size_t) core_of;   /* by CPU: the bucket of the first CPU of the same core */
	ARRAY(char *) names;     /* for each bucket */
};

/* Takes in the places that are new, and the present names of threads. */
MUST_CHECK struct tally_error *bucket_map_update(struct bucket_map *map,
						 const struct count_table *table);
void bucket_map_free(struct bucket_map *map);
