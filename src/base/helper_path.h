/* Where tally's helper programs are. */
#pragma once

#include "base/text.h"

/*
 * Sets `path` to the helper called `name`. It is looked for relative to the running program and to
 * the shared library, so a build tree and a package unpacked anywhere both work; and last where
 * it is meant to be installed, for programs linked with the static library.
 */
MUST_CHECK struct tally_error *helper_path(const char *name, struct text *path);
