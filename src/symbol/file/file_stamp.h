/* Telling whether a file that has no GNU build id is still the one that was recorded. */
#pragma once

#include "base/macros.h"

enum file_stamp_kind {
	FILE_STAMP_NONE,
	FILE_STAMP_CONTENTS, /* the checksum covers all of the file, or at least Go's build id */
	FILE_STAMP_TIME,     /* it covers the ends of a large file; the time speaks for the rest */
	FILE_STAMP_REPLACED, /* the mapped file was gone before it could be read; nothing matches */
};

/* It has no padding, and what its kind does not use is zero, so stamps compare as bytes. */
struct file_stamp {
	uint32_t kind;
	uint32_t checksum;
	uint64_t size;
	uint64_t modified_ns;
};

/* FILE_STAMP_NONE unless it is an ELF file that can be read. */
struct file_stamp file_stamp_of(const char *path);

/* How the kernel knew a mapped file. Zeroes are unknown. */
struct file_number {
	uint32_t major, minor;
	uint64_t inode, generation;
};

/* Whether another file has taken that one's place at `path`. False if there is no telling. */
bool file_was_replaced(const char *path, struct file_number mapped);
