/* The optional sections of a recording that are known before it starts. */
#pragma once

#include "perfdata/format.h"
#include "perfdata/writer.h"

struct features {
	bool present[FEATURE_COUNT];
	struct text sections[FEATURE_COUNT];
};

/* Marks a feature as present, and returns the section to append to. */
struct text *feature_section(struct features *features, enum perfdata_feature feature);

/* Describes this machine, the command line and the events. */
MUST_CHECK struct tally_error *features_describe(struct features *features,
						 const struct writer_options *options);
void features_free(struct features *features);

/* Which of the first `cpu_count` CPUs share a core, a die, a socket or a node. */
MUST_CHECK struct tally_error *describe_topology(struct features *features,
						 struct tally_machine *machine, size_t cpu_count);

/* The formats of the tracepoints among the events. Leaves `out` empty if there are none. */
MUST_CHECK struct tally_error *describe_tracepoints(struct text *out,
						    const struct writer_options *options);
