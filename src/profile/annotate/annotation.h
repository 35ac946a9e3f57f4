/*
 * One function, instruction by instruction and line by line, with what each cost. It is a model for
 * any view: its strings are outside text, and are not escaped. All zeroes is empty.
 */
#pragma once

#include "profile/annotate/hot_code.h"
#include "profile/annotate/sources.h"
#include "symbol/functions/inline_map.h"

struct listed_line {
	const char *file; /* as the debug data has it, simplified */
	unsigned number;
	const char *text;       /* or NULL, if the source cannot be had */
	struct weight *weights; /* by event: of all its instructions */
};

/* References to other items are a number plus one, or 0 for none. */
struct listed_instruction {
	uint64_t position;
	uint64_t address; /* as the linker gave it */
	const char *text; /* NULL where the code cannot be had */
	const uint8_t *bytes;
	struct instruction decoded;
	const char *target_name;          /* "puts@plt" or "walk+0x1c", or NULL */
	uint32_t jumps_to;                /* an instruction of this listing */
	uint32_t jumps_in, first_jump_in; /* how many of them jump here, and the first */
	uint32_t line;
	uint32_t inlined;       /* the innermost of `inlines.calls` */
	struct weight *weights; /* by event; NULL if it cost nothing */
};

enum annotation_gap_kind {
	GAP_NO_CODE,
	GAP_NO_LINES,
	GAP_NO_SOURCE,
	GAP_CHANGED_SOURCE,
};

/* Something that the listing lacks or that is in doubt, with why and what to do. */
struct annotation_gap {
	enum annotation_gap_kind kind;
	const char *text;
};

struct annotation {
	const char *title; /* the name, with any parameters and the suffix of a clone */
	size_t width;      /* the number of events */
	bool has_code;     /* or else the instructions are only those that cost something */
	ARRAY(struct listed_instruction) instructions; /* by address */
	ARRAY(struct listed_line) lines; /* in the order of their first instructions */
	struct inline_map inlines;
	ARRAY(struct annotation_gap) gaps;

	struct intern files, line_keys;
	struct arena arena;
};

struct annotation_options {
	enum assembly_syntax syntax;
	struct sources *sources; /* NULL leaves source files unread */
};

/* Fills an empty listing, which must not outlive the feed or the sources. */
MUST_CHECK struct tally_error *annotation_build(struct annotation *listing, struct hot_code *code,
						const struct hot_function *function,
						const struct annotation_options *options);
void annotation_free(struct annotation *listing);

static inline struct weight listed_weight(const struct weight *weights, size_t event)
{
	return weights ? weights[event] : (struct weight){ 0 };
}

/* "no_code", "changed_source"... */
const char *annotation_gap_name(enum annotation_gap_kind kind);

/* The rest is shared by the files of this folder. */

/* Takes a text from the listing's arena; NULL is a lack of memory. */
MUST_CHECK struct tally_error *annotation_add_gap(struct annotation *listing,
						  enum annotation_gap_kind kind, const char *text);

/* The number of the first instruction at or after a link address. */
size_t annotation_first_from(const struct annotation *listing, uint64_t address);

/* Decodes the function. The instructions that cost something are there, and the rest are added. */
MUST_CHECK struct tally_error *annotation_decode(struct annotation *listing, struct code_file *file,
						 const struct hot_function *function,
						 enum assembly_syntax syntax);

/* Gives the instructions their lines and inlined calls, and the lines their text. */
MUST_CHECK struct tally_error *annotation_add_lines(struct annotation *listing,
						    const struct code_file *file,
						    const struct hot_function *function,
						    struct sources *sources);
