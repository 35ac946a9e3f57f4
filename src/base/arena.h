/* Memory that is freed all at once, and never moves. All zeroes is an empty arena. */
#pragma once

#include "base/macros.h"

struct arena {
	struct arena_block *blocks;
	size_t left;
};

/* Each returns NULL when memory runs out. */
MUST_CHECK void *arena_alloc(struct arena *arena, size_t size); /* zeroed, 8-byte aligned */
MUST_CHECK char *arena_strndup(struct arena *arena, const char *bytes, size_t length);
MUST_CHECK char *arena_strdup(struct arena *arena, const char *string);
MUST_CHECK char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
MUST_CHECK char **arena_copy_words(struct arena *arena, char *const *words); /* up to a NULL */

void arena_free(struct arena *arena);
