/* One unit of split DWARF, out of a .dwo file or a .dwp package, as a file of its own. */
#pragma once

#include "base/arena.h"
#include "symbol/file/elf_file.h"

/* A descriptor of such a file in memory, or -1 if `file` lacks a sound unit with that id. */
int split_unit_extract(const struct elf_file *file, uint64_t id, struct arena *arena);
