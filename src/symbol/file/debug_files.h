/* Finding the file that a stripped program's symbols and DWARF were moved to. */
#pragma once

#include "symbol/file/elf_file.h"

#define DEBUG_FOLDER "/usr/lib/debug"

/*
 * Looks under `root` by the build id of `program`, whose path there is `path`, and then by its
 * debug link or name. Sets `stale` to the link's name if that is of a file from another build.
 */
bool debug_file_open(struct elf_file *debug, const struct elf_file *program, const char *root,
		     const char *path, const char **stale);

/* Closes `file` unless it is of that build, and says whether it is open. */
bool elf_file_keep_if_build(struct elf_file *file, const struct build_id *id);

/* Opens the `leaf` of that build that a debuginfod client, such as gdb, has downloaded. */
bool downloaded_file_open(struct elf_file *file, const struct build_id *id, const char *leaf);

bool elf_file_has_lines(const struct elf_file *file);
