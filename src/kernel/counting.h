/* The kernel as a source of counts. */
#pragma once

#include "target/count_table.h"

enum start_when {
	START_WHEN_ENABLED,
	START_AT_EXEC,
	START_NOW
};

struct kernel_options {
	bool inherit;
	bool user_reads; /* the caller counts itself, and reads without system calls if it may */
};

MUST_CHECK struct tally_error *kernel_source_new(struct count_table *table,
						 const struct kernel_options *options,
						 struct count_source **source);

/*
 * Opens, at one place of the table, the events that apply there. One that is refused is marked in
 * the table, and the rest of its group goes on without it. With `uncore_only` a CPU gets just the
 * events that cannot follow a task.
 */
MUST_CHECK struct tally_error *kernel_source_attach(struct count_source *source, size_t place,
						    enum start_when when, bool uncore_only);

/* Takes the last reading of a thread that has ended, and gives back its descriptors. */
void kernel_source_retire(struct count_source *source, size_t place);
