/* tally cpc -l: the probes that can fire here, found by opening their events. */
#pragma once

#include "common/options.h"
#include "count/choose.h"

struct listing_options {
	struct tally_machine *machine;
	enum source_mode mode;
	char *const *patterns; /* for the shell; with none, everything is listed */
	bool json;
};

MUST_CHECK struct tally_error *list_probes(const struct listing_options *options, struct text *out);
