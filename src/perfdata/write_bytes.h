/* Appends the pieces that perf.data is made of, in this machine's byte order. */
#pragma once

#include <linux/perf_event.h>
#include <string.h>

#include "base/text.h"

enum {
	/* Readers refuse attributes that are longer than those they know. */
	STORED_ATTR_SIZE = PERF_ATTR_SIZE_VER7,
	STORED_STRING_ALIGNMENT = 64,
};

static inline void put_u32(struct text *out, size_t value)
{
	text_append(out, &(uint32_t){ (uint32_t)value }, sizeof(uint32_t));
}

static inline void put_u64(struct text *out, uint64_t value)
{
	text_append(out, &value, sizeof(value));
}

/* With at least one NUL, up to a multiple of `alignment` bytes. */
static inline void put_padded(struct text *out, const char *string, size_t alignment)
{
	text_append_string(out, string);
	text_append_repeated(out, '\0', alignment - strlen(string) % alignment);
}

/* A string of the header: its padded length, then its bytes. */
static inline void put_string(struct text *out, const char *string)
{
	put_u32(out, roundup(strlen(string) + 1, STORED_STRING_ALIGNMENT));
	put_padded(out, string, STORED_STRING_ALIGNMENT);
}

static inline void put_attr(struct text *out, struct perf_event_attr attr)
{
	attr.size = STORED_ATTR_SIZE;
	text_append(out, &attr, STORED_ATTR_SIZE);
}

/* Returns where the record starts, for record_end(). */
static inline size_t record_begin(struct text *out, uint32_t type, uint16_t misc)
{
	size_t start = out->length;

	text_append(out, &(struct perf_event_header){ type, misc, 0 },
		    sizeof(struct perf_event_header));
	return start;
}

/* Pads the record and sets its size. One that is too long is taken back, and false returned. */
static inline bool record_end(struct text *out, size_t start)
{
	size_t size = roundup(out->length - start, sizeof(uint64_t));

	text_append_repeated(out, '\0', start + size - out->length);
	if (size > UINT16_MAX)
		text_truncate(out, start);
	else if (!out->failed)
		memcpy(out->bytes + start + offsetof(struct perf_event_header, size),
		       &(uint16_t){ (uint16_t)size }, sizeof(uint16_t));
	return size <= UINT16_MAX;
}
