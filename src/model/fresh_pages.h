/*
 * The pages that a process has touched; the first touch of one is a page fault. Its threads share
 * this, so that however they race, each page is fresh to just one of them.
 */
#pragma once

#include <stdatomic.h>

#include "base/macros.h"

enum {
	PAGE_RUN_COUNT = 1 << 16
};

/* All zeroes has none. It has room for pages in about 10 GiB, and takes others to be touched. */
struct fresh_pages {
	struct page_run {
		_Atomic uint64_t number;  /* 0 if the slot is free */
		_Atomic uint64_t touched; /* a bit for each page */
	} runs[PAGE_RUN_COUNT];
	_Atomic uint64_t epoch; /* while it stays the same, so does a page that has been touched */
};

/* True if it is the first. */
bool fresh_pages_touch(struct fresh_pages *pages, uint64_t address);

/* The pages from `start` up to `end` are empty again. */
void fresh_pages_forget(struct fresh_pages *pages, uint64_t start, uint64_t end);

/* They are there, or at least their first 2 GiB. Returns how many of those were fresh. */
uint64_t fresh_pages_fill(struct fresh_pages *pages, uint64_t start, uint64_t end);

/* The same, but the first is fresh, and so is each `period`th after it. That divides 64. */
void fresh_pages_fill_most(struct fresh_pages *pages, uint64_t start, uint64_t end,
			   unsigned period);

/* They now lie from `to` on, clear of where they were, and have left that empty. */
void fresh_pages_move(struct fresh_pages *pages, uint64_t start, uint64_t end, uint64_t to);
