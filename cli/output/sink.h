/* Where a command's results go. They gather in `text`, and every write is checked. */
#pragma once

#include "base/text.h"

struct sink {
	struct text text;
	const char *name;
	int fd;
	bool owns_fd;
};

/* Opens the file of -o. With a NULL `path` the sink writes to `fallback_fd`; "-" is stdout. */
MUST_CHECK struct tally_error *sink_open(struct sink *sink, const char *path, bool append,
					 int fallback_fd);
MUST_CHECK struct tally_error *sink_flush(struct sink *sink);

/* For long output: flushes once enough has gathered to be worth a system call. */
MUST_CHECK struct tally_error *sink_flush_if_full(struct sink *sink);

/* Flushes, closes and frees. */
MUST_CHECK struct tally_error *sink_close(struct sink *sink);

/* Closes and frees without flushing. Takes a zeroed or closed sink. */
void sink_discard(struct sink *sink);

/* Writes a finished text to the file of -o, or to standard output if `path` is NULL. */
MUST_CHECK struct tally_error *sink_write_whole(const char *path, const struct text *text);

#define AUTO_SINK CLEANUP(sink_discard)
