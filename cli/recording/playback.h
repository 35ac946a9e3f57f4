/* What the commands that read a recording share: its options, filters, progress and warnings. */
#pragma once

#include "base/cpuset.h"
#include "common/options.h"
#include "profile/chain.h"
#include "profile/replay.h"

struct playback_options {
	const char *input, *symfs, *kallsyms;
	const char *comms, *pids, *tids, *cpus;
	uint64_t max_stack;
	bool keep_mangled, no_inlines;
	bool always_so; /* for perf's flags that ask for what tally does anyway */
};

/* clang-format off */
#define PLAYBACK_INPUT_OPTIONS(type) \
	OPT(TEXT, 'i', "input", "FILE", type, playback.input, \
	    "the recording; - is standard input (default: perf.data)"), \
	OPT(FLAG, 'f', "force", NULL, type, playback.always_so, NULL)

#define PLAYBACK_SAMPLE_OPTIONS(type) \
	OPT_HEADING("Samples"), \
	OPT(TEXT, 'c', "comms", "NAME,...", type, playback.comms, "only those of these commands"), \
	OPT(TEXT, 0, "pid", "PID,...", type, playback.pids, "only those of these processes"), \
	OPT(TEXT, 0, "tid", "TID,...", type, playback.tids, "only those of these threads"), \
	OPT(TEXT, 'C', "cpu", "LIST", type, playback.cpus, "only those on these CPUs, as in 0-3,8"), \
	OPT(NUMBER, 0, "max-stack", "N", type, playback.max_stack, \
	    "keep the innermost N frames of each call chain"), \
	OPT_HEADING("Symbols"), \
	OPT(TEXT, 0, "symfs", "DIR", type, playback.symfs, "look for programs under DIR, not /"), \
	OPT(TEXT, 0, "kallsyms", "FILE", type, playback.kallsyms, \
	    "a copy of the recorded kernel's /proc/kallsyms"), \
	OPT(FLAG, 0, "no-demangle", NULL, type, playback.keep_mangled, \
	    "leave C++ and Rust names mangled"), \
	OPT(FLAG, 0, "no-inline", NULL, type, playback.no_inlines, \
	    "leave inlined functions out of DWARF call chains"), \
	OPT_CALL(0, "no-itrace", NULL, playback_accept, NULL), \
	OPT_REFUSED(0, "itrace", "hardware traces are stepped over; decode them with perf inject"), \
	OPT_REFUSED('k', "vmlinux", "kernel names come from /proc/kallsyms or --kallsyms"), \
	OPT_REFUSED('d', "dsos", "filter the output, or use --json"), \
	OPT_REFUSED('S', "symbols", "filter the output, or use --json"), \
	OPT_REFUSED(0, "time", "filter the output of 'tally script' by its times"), \
	OPT_REFUSED('D', "dump-raw-trace", "'tally info' counts the records by type")
/* clang-format on */

struct playback {
	const char *input;
	struct replay replay;
	struct symbolizer *symbolizer;
	struct intern comms, pids, tids;
	cpuset cpus;
	uint64_t max_stack;
	bool has_symfs, shows_progress, progress_is_drawn;
	uint64_t records_seen, next_progress_ns;
};

/* `operands` are the words left after the options, and must be none. */
MUST_CHECK struct tally_error *
playback_open(struct playback *playback, const struct playback_options *options, char **operands);
void playback_close(struct playback *playback);
#define AUTO_PLAYBACK CLEANUP(playback_close)

/* Fails if writing to `path`, which may be NULL, would destroy the recording. */
MUST_CHECK struct tally_error *playback_check_output(const struct playback *playback,
						     const char *path);

/*
 * As replay_next(), without the samples that the options leave out. `thread` is set for a sample.
 * At the end it warns of whatever makes the recording incomplete.
 */
MUST_CHECK struct tally_error *playback_next(struct playback *playback,
					     const struct perfdata_record **record,
					     struct thread **thread);

MUST_CHECK struct tally_error *
playback_chain(struct playback *playback, const struct perfdata_record *sample, call_chain *chain);

/* An option's callback that does nothing. */
struct tally_error *playback_accept(void *settings, const char *value);
