/* Whole files. */
#pragma once

#include <sys/stat.h>

#include "base/text.h"

/* Appends the bytes of a file (or pipe) to `out`, and refuses more than `limit` of them. */
MUST_CHECK struct tally_error *file_read(const char *path, size_t limit, struct text *out);

/*
 * The same for text as people save it: `out` is set to UTF-8 with \n line ends and no byte order
 * mark. UTF-16 with a mark is converted; any other file with a NUL byte is refused.
 */
MUST_CHECK struct tally_error *file_read_text(const char *path, size_t limit, struct text *out);

/* That conversion, in place. `name` is for messages. */
MUST_CHECK struct tally_error *file_clean_text(const char *name, struct text *text);

/* Reads a value from /sys or /proc, without trailing space. Returns 0 or an errno. */
MUST_CHECK int file_read_value(const char *path, char *buffer, size_t size);

/* Writes everything, however the kernel splits it. Returns 0 or an errno. */
MUST_CHECK int file_write_all(int fd, const void *bytes, size_t size);

/* Whether writing to `output` would destroy `input`, where "-" is standard input. Takes NULLs. */
bool file_is_same(const char *input, const char *output);

bool file_is_open_as(const struct stat *file, int fd);

/*
 * Whether it is a regular file in some folder: /dev/fd also leads to deleted ones, and to memory.
 */
bool file_has_name(const struct stat *file);
