/*
 * perf's build-id cache, which keeps the files of a recording past a rebuild:
 *
 *     FOLDER/PATH/ID/elf, debug or vdso
 *     FOLDER/.build-id/xx/yyyy -> ../../PATH/ID
 *
 * tally adds files that have no build id, with links in .tally/stamps, and lists of JIT code, in
 * .tally/jit.
 */
#pragma once

#include <limits.h>

#include "symbol/file/build_id.h"
#include "symbol/file/file_stamp.h"

/* Ends the name of a list's copy that counts only once the list itself is gone. */
#define SPARE_SUFFIX ".spare"

/* What a file is known by: its build id, or else its stamp. */
struct file_identity {
	struct build_id id;
	struct file_stamp stamp;
};

struct file_identity file_identity_of(const char *path);

/* $PERF_BUILDID_DIR, or ~/.debug. False if there is none, or it is /dev/null. */
bool build_cache_folder(char folder[PATH_MAX]);

/* That folder as messages call it. */
const char *build_cache_name(void);

/* Where the copy would be; `leaf` is "elf", "debug" or "vdso". */
bool build_cache_path(const struct file_identity *file, const char *leaf, char path[PATH_MAX]);

/* What one recording has added. All zeroes is nothing. */
struct cache_additions {
	uint64_t bytes, system_bytes;
	size_t failures;
	int first_failure; /* an errno */
};

/*
 * Keeps what `source` holds as the `leaf` of the file `name`, if it still has that identity.
 * Only so much is spent on files that a package has installed, which `is_system` marks.
 */
void build_cache_add(struct cache_additions *added, const char *source, const char *name,
		     const struct file_identity *file, const char *leaf, bool is_system);

/* Copies `source` to `path`, which is in the cache. */
void build_cache_add_at(struct cache_additions *added, const char *source, const char *path);

/* Adds to the count of all that tally has put there. Returns that at every 256 MiB, or else 0. */
uint64_t build_cache_account(const struct cache_additions *added);

/* Whether the path is one of those that packages install to. */
bool path_is_of_system(const char *path);
