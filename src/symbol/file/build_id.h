/* GNU build ids, which tell one build of a program or kernel from another. */
#pragma once

#include "base/macros.h"

enum {
	BUILD_ID_LIMIT = 20, /* a recording keeps no more of one */
	BUILD_ID_TEXT_SIZE = 2 * BUILD_ID_LIMIT + 1,
};

struct build_id {
	uint8_t size; /* 0 if unknown */
	uint8_t bytes[BUILD_ID_LIMIT];
};

struct build_id build_id_from(const void *bytes, size_t size);

/* Each gives a size of 0 if there is none, or it cannot be read. */
struct build_id build_id_of_file(const char *path);     /* "[vdso]" is this process's own */
struct build_id build_id_of_kernel(const char *module); /* NULL for the kernel itself */

/* Old recordings pad a short id with zeroes, so padding does not count. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);

/* Writes it in hex, and returns `text`. */
const char *build_id_format(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE]);
