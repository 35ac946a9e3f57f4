/* The options that say which machine, and which source of counts, a command works with. */
#pragma once

#include "common/options.h"
#include "launch/choose.h"

struct context_options {
	const char *machine;
	const char *events_dir;
	const char *source;
	bool soft;
	bool aslr;
};

/* For the option table of a command whose settings have a context_options called `context`. */
#define OPTS_MACHINE(type)                                                  \
	OPT(TEXT, 0, "machine", "FILE", type, context.machine,              \
	    "use a snapshot from 'tally machine' in place of /sys"),        \
		OPT(TEXT, 0, "events-dir", "DIR", type, context.events_dir, \
		    "vendor event and metric tables (or TALLY_EVENTS_DIR)")
#define OPTS_SOURCE(type)                                                \
	OPT(TEXT, 0, "source", "auto|kernel|soft", type, context.source, \
	    "who counts instructions and branches (or TALLY_SOURCE)"),   \
		OPT(FLAG, 0, "soft", NULL, type, context.soft, "short for --source soft")
#define OPT_ASLR(type)                                 \
	OPT(FLAG, 0, "aslr", NULL, type, context.aslr, \
	    "keep address randomisation under the software PMU")

MUST_CHECK struct tally_error *context_open_machine(const struct context_options *options,
						    struct tally_machine **machine);

/* From the options, TALLY_SOURCE, and whether the program was started as perf. */
MUST_CHECK struct tally_error *context_source_mode(const struct context_options *options,
						   enum source_mode *mode);

/* Prints what the parser accepted but doubts. */
void note_event_warnings(const struct tally_events *list);
