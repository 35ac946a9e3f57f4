/* What tally record says about the build-id cache. */
#pragma once

#include "symbol/file/build_cache.h"

/* Call it once the recording has added all that it will. */
void note_cache_additions(const struct cache_additions *added, bool quiet);
