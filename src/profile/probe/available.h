/* The probes that can fire here, found by opening their events. */
#pragma once

#include "launch/choose.h"
#include "profile/probe/probe.h"

struct probe_search {
	struct tally_machine *machine;
	enum source_mode mode;
	char *const *patterns; /* for the shell; with none, everything is found */
};

/* Its strings live for the call. */
struct available_probe {
	const char *name; /* with a period to start from */
	const char *event;
	enum probe_mode mode;
	bool is_emulated;
	bool is_modelled;
};

typedef void probe_visitor(void *context, const struct available_probe *probe);
MUST_CHECK struct tally_error *probes_each_available(const struct probe_search *search,
						     probe_visitor *visit, void *context);
