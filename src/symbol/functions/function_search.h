/* Finding a function by name, in one image after another. */
#pragma once

#include "base/array.h"
#include "symbol/symbol.h"

enum {
	SUGGESTION_LIMIT = 4
};

struct suggestion {
	const char *name;
	size_t distance;
};

/* Set `name`, and zero the rest. */
struct function_search {
	const char *name;       /* mangled, or demangled without parameters */
	size_t images_searched; /* the first is taken for the program, whose names are likeliest */
	const char *stripped_program; /* its path, if it has only its exported names */
	bool found;
	bool is_unresolved; /* an ifunc has the name, but its choice of function is unknown */
	struct suggestion nearest[SUGGESTION_LIMIT];
};

typedef ARRAY(const struct symbol *) symbol_list;

/*
 * Sets `matches` to the image's functions of that name, one for each address: overloads, static
 * functions of several files, and the copies that a compiler specialised.
 */
MUST_CHECK struct tally_error *function_search_in(struct function_search *search,
						  struct image *image, symbol_list *matches);

/* The error for a search that found nothing `where`, with the nearest names as its remedy. */
RETURNS_ERROR struct tally_error *function_search_failure(const struct function_search *search,
							  const char *where);
