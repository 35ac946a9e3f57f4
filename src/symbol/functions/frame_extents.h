/* The stretches of code that a file's .eh_frame describes: one for each function, named or not. */
#pragma once

#include "symbol/file/elf_file.h"
#include "symbol/functions/function_ranges.h"

/* Appends them in the table's order. What is damaged is left out. */
MUST_CHECK struct tally_error *frame_extents_read(const struct elf_file *file,
						  function_ranges *extents);
