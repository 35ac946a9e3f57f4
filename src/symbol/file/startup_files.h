/* The files of code that a program has when it starts. */
#pragma once

#include "base/text.h"

/*
 * Appends the real path of the file `program`, and of each library that its dynamic
 * loader lists, with a NUL after each. A program that is not there adds nothing.
 */
MUST_CHECK struct tally_error *startup_files(const char *program, struct text *paths);
