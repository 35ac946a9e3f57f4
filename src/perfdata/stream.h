/* Cuts the bytes of a file or pipe into records, and unpacks those that zstd packed. */
#pragma once

#include <zstd.h>

#include "base/cursor.h"
#include "base/text.h"

struct window {
	uint8_t *bytes;
	size_t start, end;
};

#define STREAM_UNBOUNDED UINT64_MAX

/* The caller sets the first five members, zeroes the rest, and closes `fd`. */
struct stream {
	int fd;
	const char *name;
	bool big_endian;
	uint64_t offset; /* of the next byte */
	uint64_t end;    /* where the records should stop, or STREAM_UNBOUNDED */

	uint64_t record_offset; /* of the last record, or of the one that it was packed in */
	bool was_packed;
	bool is_cut; /* it ended early, and the whole records stop at record_offset */

	struct window raw, unpacked;
	ZSTD_DStream *zstd;
	ZSTD_inBuffer packed;
	bool zstd_has_more;
};

/* Sets `record` to the next one's bytes, valid until the next call; to none at the end. */
MUST_CHECK struct tally_error *stream_next(struct stream *stream, struct cursor *record);

/* Reads the bytes that follow some records outside their size. NULL `out` steps over them. */
MUST_CHECK struct tally_error *stream_read_payload(struct stream *stream, uint64_t size,
						   struct text *out);

void stream_free(struct stream *stream);

/* The error for damage at `offset` of the file `name`. */
RETURNS_ERROR struct tally_error *error_corrupt(const char *name, uint64_t offset,
						const char *format, ...) PRINTF_LIKE(3, 4);
