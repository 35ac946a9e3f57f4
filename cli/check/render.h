/* The report of tally check. */
#pragma once

#include "measure/findings.h"

MUST_CHECK struct tally_error *findings_render(const struct findings *findings, bool markdown,
					       struct text *out);
MUST_CHECK struct tally_error *findings_render_json(const struct findings *findings,
						    struct text *out);
