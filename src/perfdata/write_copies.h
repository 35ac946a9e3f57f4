/*
 * Files that a report will need and may no longer find, on their way to the build-id cache. They
 * are held while the recording runs, and all but small programs are copied once it is over. All
 * zeroes is none, and no cache.
 */
#pragma once

#include "base/intern.h"
#include "base/text.h"
#include "symbol/file/build_cache.h"
#include "symbol/file/process_files.h"

enum {
	HELD_LIMIT = 128 /* of each kind */
};

struct held_program {
	int fd; /* or -1 to go by `name` */
	const char *name, *leaf;
	struct file_identity identity;
	uint64_t size; /* of what `fd` holds */
};

struct held_list {
	int fd;          /* of a jitdump file, or of the folder of a perf map */
	pid_t inner_pid; /* for the latter */
	struct mapped_file file;
	const char *copy;
};

struct spare_map {
	int fd; /* -1 until the process has made it */
	pid_t pid;
	const char *copy;
};

struct file_copies {
	bool uses_cache;
	ARRAY(struct held_program) programs;
	ARRAY(struct held_list) lists;
	ARRAY(struct spare_map) spares;
	struct intern known_lists;
	struct intern contained; /* the processes whose perf maps are not where others look */
	struct cache_additions added;
	struct arena arena;
};

/* Keeps the ELF file that `fd` holds, and its debug file. `fd` stays the caller's. */
MUST_CHECK struct tally_error *copies_add_program(struct file_copies *copies, int fd,
						  const struct mapped_file *file,
						  const struct file_identity *identity);

/*
 * For a jitdump file, or code in no ELF file. Adds a record to `notes` of where else the list of
 * that code will be.
 */
MUST_CHECK struct tally_error *copies_add_jit(struct file_copies *copies,
					      const struct mapped_file *code, struct text *notes);

/* The same for a forked process, which may compile into memory that its parent mapped. */
MUST_CHECK struct tally_error *copies_add_child(struct file_copies *copies, pid_t parent,
						pid_t child, struct text *notes);

/* The parts of the next two that write_copies_jit.c has. */
void copies_hold_spares(struct file_copies *copies);
void copies_store_lists(struct file_copies *copies);

/* Call it when the rings have just been emptied. */
void copies_end_round(struct file_copies *copies);
void copies_finish(struct file_copies *copies);
void copies_free(struct file_copies *copies);
