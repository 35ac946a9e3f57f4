/* What ELF files keep compressed. */
#pragma once

#include "base/arena.h"
#include "symbol/file/elf_file.h"

/*
 * Makes elf_getdata() give a section's plain bytes, which may lie in `arena`. Takes NULL.
 * False if they are damaged, or packed in an unknown way.
 */
bool unpack_section(const struct elf_file *file, Elf_Scn *section, struct arena *arena);

/* Opens the ELF file that a section holds in xz's format, as .gnu_debugdata does. */
bool unpack_inner_file(Elf_Scn *section, struct elf_file *inner);
