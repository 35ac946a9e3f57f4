/* The report of tally compare. */
#pragma once

#include "measure/comparison.h"

MUST_CHECK struct tally_error *comparison_render(const struct comparison *comparison, bool markdown,
						 struct text *out);
MUST_CHECK struct tally_error *comparison_render_json(const struct comparison *comparison,
						      struct text *out);
