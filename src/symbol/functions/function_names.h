/* The ways into an image's functions, under the names that their source gave them. */
#pragma once

#include "base/text.h"
#include "symbol/symbol.h"

/*
 * Visits each symbol that callers enter. `name` lives for the call. It is demangled, and lacks any
 * version and the suffix of a compiler's copy: f.isra.0 and f.part.0 are f. f.cold is not visited.
 */
typedef struct tally_error *entry_visitor(void *context, const struct symbol *symbol,
					  const char *name);
MUST_CHECK struct tally_error *image_each_entry(struct image *image, entry_visitor *visit,
						void *context);

/* Appends such a name with its parameters. False if the symbol does not tell them. */
bool function_name_with_parameters(const struct symbol *symbol, struct text *out);

/* Appends a name without such a suffix, or .cold: that of the function which it is a part of. */
void function_name_of_whole(const char *name, struct text *out);

bool image_is_go(struct image *image);

/* Whether it is an ELF file that has only its exported names. */
bool image_is_stripped(struct image *image);
