/* Where tally's helper programs are. */
#pragma once

#include "base/text.h"

/*
 * Sets `path` to the helper called `name`. It is looked for relative to the running program and to
 * the shared library, so a build tree and a package unpacked anywhere both work; and last where
 * it was built or installed, for programs linked with the static library.
 */
MUST_CHECK struct tally_error *helper_path(const char *name, struct text *path);

/* The same, relative to the file of the tally command. False if it is not there. */
bool helper_path_near(const char *command, const char *name, struct text *path);
