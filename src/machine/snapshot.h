/* A machine's /sys as one text file: "# cpuid: STRING", then "PATH<TAB>CONTENT" lines. */
#pragma once

#include "base/array.h"
#include "base/text.h"

struct tally_machine;

struct snapshot_file {
	const char *path; /* relative to /sys */
	const char *content;
	size_t line;
};

struct snapshot {
	struct text text; /* what the strings point into */
	const char *cpuid;
	ARRAY(struct snapshot_file) files; /* sorted by path */
};

MUST_CHECK struct tally_error *snapshot_load(const char *path, struct snapshot **snapshot);

/* Takes over the clean text `text`. `name` is for messages. */
MUST_CHECK struct tally_error *snapshot_parse(const char *name, struct text *text,
					      struct snapshot **snapshot);

/* The index of the first file whose path does not sort before `path`. */
size_t snapshot_seek(const struct snapshot *snapshot, const char *path);
void snapshot_free(struct snapshot *snapshot);

/* Writes a machine in that format. `left_out` is set if tracepoints could not be read, to why. */
MUST_CHECK struct tally_error *snapshot_write(struct tally_machine *machine, struct text *out,
					      struct tally_error **left_out);
