/* What each page held when code was first translated from it. Under the lock. */
#pragma once

#include "translator/core/runtime.h"

struct page_digest {
	uint64_t page;
	uint64_t digest; /* 0 if the page could change unnoticed */
};

enum {
	PAGE_DIGEST_LIMIT = 1 << 14
};

/* Until this is called, no page is noted. False without memory. */
bool page_digests_start(void);

/* Forgets them all. */
void page_digests_stop(void);

void page_digests_note(uint64_t page);

/* Notes the page, and says whether it holds what it did in another process. */
bool page_digests_agree(struct page_digest theirs);

/* Whether every page has been noted. */
bool page_digests_are_whole(void);

/* Returns how many there are. A page that has changed since it was noted gets a digest of 0. */
size_t page_digests_list(struct page_digest list[PAGE_DIGEST_LIMIT]);
