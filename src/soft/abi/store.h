/*
 * Where a program leaves its translation for its next start within the same launch. It holds code,
 * so unlike the session it is lent to no other user, and is attached only while it is being copied.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum {
	STORE_SHELF_COUNT = 32,
	STORE_SHELF_BYTES = 64 << 20,
	STORE_BUDGET = 256 << 20, /* of memory; the rest is only address space */
	STORE_HEAD_BYTES = 4096,
};

#define STORE_BYTES (STORE_HEAD_BYTES + (uint64_t)STORE_SHELF_COUNT * STORE_SHELF_BYTES)

/* The shelves follow. */
struct store_head {
	uint64_t cookie; /* the session's */
	_Atomic uint32_t shelves_used;
	_Atomic uint64_t bytes_used;
};
