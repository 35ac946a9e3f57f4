/* The table of functions and lines that Go's runtime needs, and that stripping therefore leaves. */
#pragma once

#include "base/cursor.h"
#include "symbol/file/elf_file.h"

/* All zeroes is none. */
struct go_table {
	struct cursor names, units, files, runs, functions;
	uint64_t text; /* the link address that entries count from */
	size_t count, field_size;
	unsigned quantum; /* the size of the smallest instruction */
};

struct go_function {
	uint64_t start, end; /* link addresses */
	const char *name;
};

/* True if the file has none, too; false if it is damaged, or of an unknown version of Go. */
bool go_table_find(struct go_table *table, const struct elf_file *file);

/* False if that entry is damaged. */
bool go_table_function(const struct go_table *table, size_t index, struct go_function *function);

/* The line of the innermost inlined function, or 0. */
unsigned go_table_line(const struct go_table *table, uint64_t address, const char **file);
