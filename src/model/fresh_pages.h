/* The pages that have been written to. The first write to one is a page fault. */
#pragma once

#include "base/macros.h"

enum {
	PAGE_RUN_COUNT = 1 << 16
};

/* All zeroes has none. It has room for about 10 GiB of them, and takes others to be written. */
struct fresh_pages {
	struct page_run {
		uint64_t number;
		uint64_t written; /* a bit for each page; with none, the slot is free */
	} runs[PAGE_RUN_COUNT];
};

/* True if it is the first. */
bool fresh_pages_write(struct fresh_pages *pages, uint64_t address);

/* The pages from `start` up to `end` have gone back to the system. */
void fresh_pages_forget(struct fresh_pages *pages, uint64_t start, uint64_t end);
