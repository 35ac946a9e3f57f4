/*
 * Where a command's results go. They gather in `text`, and every write is checked.
 *
 * A file is written in place, as perf does, so it keeps its mode, its links and its readers. What
 * it held stays whole until the first sink_flush() or sink_close() has found room for the new.
 */
#pragma once

#include "base/claim.h"

enum sink_state {
	SINK_APPENDING, /* a write goes out as it comes, and stays whatever follows */
	SINK_CREATED,   /* the file is new, and is removed if a write fails */
	SINK_EMPTY,     /* it was empty, and is emptied again */
	SINK_HOLDING,   /* it still has its old contents */
	SINK_FAILED,
};

struct sink {
	struct text text;
	const char *name;
	int fd;
	bool owns_fd;
	enum sink_state state;
	int overflow; /* while holding: a nameless file for long output, or -1 */
	struct claim claim;
};

/* Opens the file of -o. With a NULL `path` the sink writes to `fallback_fd`; "-" is stdout. */
MUST_CHECK struct tally_error *sink_open(struct sink *sink, const char *path, bool append,
					 int fallback_fd);

/* Lets readers see all that has gathered. */
MUST_CHECK struct tally_error *sink_flush(struct sink *sink);

/* For long output: empties `text` once enough has gathered to be worth a system call. */
MUST_CHECK struct tally_error *sink_flush_if_full(struct sink *sink);

/* Flushes, closes and frees. */
MUST_CHECK struct tally_error *sink_close(struct sink *sink);

/* Closes and frees without flushing. Takes a zeroed or closed sink. */
void sink_discard(struct sink *sink);

/* Writes a finished text to the file of -o, or to standard output if `path` is NULL. */
MUST_CHECK struct tally_error *sink_write_whole(const char *path, const struct text *text);

#define AUTO_SINK CLEANUP(sink_discard)
