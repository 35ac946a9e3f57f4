/*
 * New contents for a file. A failure leaves the old ones whole; success keeps the file's mode,
 * owner and access list, and any symbolic link to it.
 */
#pragma once

#include "base/claim.h"

/* A file that is to be replaced atomically: readers see the old contents or the new. */
struct replacement {
	const char *name;
	struct claim claim;
	struct text draft; /* the path of the new contents; empty while there are none */
	bool is_alike;     /* the draft could be given the owner and permissions of the old file */
};

/* Claims the file, and finds out before a long job whether it can be replaced. */
MUST_CHECK struct tally_error *replacement_open(struct replacement *replacement, const char *name);

/* Does all that is likely to fail, and leaves the old file as it is. */
MUST_CHECK struct tally_error *replacement_write(struct replacement *replacement, const void *bytes,
						 size_t size);
MUST_CHECK struct tally_error *replacement_commit(struct replacement *replacement);

/* Drops what was not committed. Takes all zeroes, and one that failed to open. */
void replacement_close(struct replacement *replacement);

#define AUTO_REPLACEMENT CLEANUP(replacement_close)

/* Those steps at once, with no claim. */
MUST_CHECK struct tally_error *file_replace(const char *path, const void *bytes, size_t size);

/* Whether file_replace() can be expected to work. */
MUST_CHECK struct tally_error *file_check_replaceable(const char *path);

/*
 * Replaces the contents in place, for those who hold the file open, once it is sure that the new
 * ones fit. They are the file `head`, unless that is -1, and then `tail`. `fd` is at its start.
 * Returns 0 or an errno.
 */
MUST_CHECK int file_overwrite(int fd, int head, const struct text *tail);
