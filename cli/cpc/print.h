/* What tally cpc prints. */
#pragma once

#include "profile/probe/available.h"
#include "profile/probe/run.h"

void view_print_text(const struct probes_view *view, struct text *out);
void view_print_json(const struct probes_view *view, struct text *out);
MUST_CHECK struct tally_error *print_available_probes(const struct probe_search *search,
						      bool as_json, struct text *out);
