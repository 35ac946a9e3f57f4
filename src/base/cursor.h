/*
 * All binary input is read through a cursor. A read past the end gives zeroes and sets `overrun`
 * for good, so a decoder reads a whole structure and checks once.
 */
#pragma once

#include <endian.h>
#include <string.h>

#include "base/macros.h"

struct cursor {
	const uint8_t *at;
	size_t left;
	bool big_endian;
	bool overrun;
};

static inline struct cursor cursor_over(const void *bytes, size_t size, bool big_endian)
{
	return (struct cursor){ .at = bytes, .left = size, .big_endian = big_endian };
}

/* Steps over `size` bytes and returns them, or NULL if there are not that many. */
static inline const void *cursor_bytes(struct cursor *cursor, uint64_t size)
{
	const uint8_t *bytes = cursor->at;

	if (size > cursor->left) {
		cursor->left = 0;
		cursor->overrun = true;
		return NULL;
	}
	if (size)
		cursor->at += size;
	cursor->left -= size;
	return bytes;
}

/* Steps over `size` bytes and returns a cursor for just those. */
static inline struct cursor cursor_slice(struct cursor *cursor, uint64_t size)
{
	const void *bytes = cursor_bytes(cursor, size);
	struct cursor slice = cursor_over(bytes, bytes ? size : 0, cursor->big_endian);

	slice.overrun = cursor->overrun;
	return slice;
}

/* An unsigned number of 1 to 8 bytes. */
static inline uint64_t cursor_unsigned(struct cursor *cursor, size_t size)
{
	const void *bytes = cursor_bytes(cursor, size);
	uint64_t value = 0;

	if (!bytes || !size)
		return 0;
	memcpy(&value, bytes, size);
	return cursor->big_endian ? be64toh(value) >> (64 - 8 * size) : le64toh(value);
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
	return (uint8_t)cursor_unsigned(cursor, sizeof(uint8_t));
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
	return (uint16_t)cursor_unsigned(cursor, sizeof(uint16_t));
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
	return (uint32_t)cursor_unsigned(cursor, sizeof(uint32_t));
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
	return cursor_unsigned(cursor, sizeof(uint64_t));
}

/* Steps over a string and its NUL; gives "" if the NUL is missing. */
static inline const char *cursor_string(struct cursor *cursor)
{
	size_t length = cursor->left ? strnlen((const char *)cursor->at, cursor->left) : 0;
	const char *string = cursor_bytes(cursor, length + 1);

	return string ? string : "";
}
