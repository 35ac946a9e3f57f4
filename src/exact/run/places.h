/* The files that a command runs code from, and the function that each place is in. */
#pragma once

#include "base/intern.h"
#include "exact/profile.h"
#include "exact/run/run.h"
#include "soft/host/books.h"
#include "symbol/file/process_files.h"

struct known_file {
	ARRAY(struct extent) extents; /* empty if it is one gap */
	ARRAY(uint64_t) entries;      /* where arcs lead into its gaps */
	size_t sorted_entries;
	struct mapped_file origin; /* may still lead to it, if its path does not */
};

/* The caller sets the first four. */
struct places {
	struct exact_profile *profile; /* whose files these are */
	const struct exact_options *options;
	struct symbolizer *symbolizer;
	const struct soft_pmu *pmu;

	struct intern numbers; /* of the session's files; code in none is each program's own */
	ARRAY(struct known_file) files;
	struct last_place {
		uint32_t file, program; /* the session's */
		size_t number;
		size_t extent;
		bool is_set;
	} last;
	struct last_function {
		uint32_t file; /* the session's */
		struct exact_place start;
		uint64_t end;  /* 0 if there is none */
		bool is_whole; /* all its own cost is put at its start */
	} function;
};

/* Whose code it is. */
struct place_owner {
	uint32_t program;
	pid_t pid;
};

/* As struct soft_book_keeper has it. */
MUST_CHECK struct tally_error *places_cut_file(struct places *places, pid_t pid, uint32_t file,
					       const struct extent **extents, size_t *count);

/* An arc's target. Between functions, it becomes the start of one. */
MUST_CHECK struct tally_error *places_enter(struct places *places, struct place_owner owner,
					    struct book_place place, struct exact_place *found);
MUST_CHECK struct tally_error *places_find(struct places *places, struct place_owner owner,
					   struct book_place place, struct exact_place *found);

/* The same for an own cost, which is to be no finer than the options need. */
MUST_CHECK struct tally_error *places_find_own(struct places *places, struct place_owner owner,
					       struct book_place place, struct exact_place *found);

/* Sets `name` to the raw name of the function there, or to NULL. */
MUST_CHECK struct tally_error *places_name(struct places *places, struct place_owner owner,
					   struct book_place place, const char **name);

void places_free(struct places *places);
