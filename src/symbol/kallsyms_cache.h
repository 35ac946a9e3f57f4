/*
 * The names in the running kernel's own code, saved between runs: the kernel takes longer to format
 * /proc/kallsyms than most reports take. They cannot change within a boot, as those of modules can.
 *
 * The file holds no address, only distances from an anchor symbol. Each reader looks that one up
 * in /proc/kallsyms, so whoever may not see addresses there gets no names from here.
 */
#pragma once

#include "symbol/table.h"

struct image;

/* All zeroes is closed. */
struct kallsyms_cache {
	void *file;
	size_t size;
	uint64_t anchor_address;
	size_t count;
	const uint32_t *starts;  /* one more than `count`: each symbol ends where the next starts */
	const uint32_t *names;   /* offsets in the file; 0 for a gap */
	struct symbol **symbols; /* NULL until asked for */
};

/* Leaves the image's cache closed unless a whole one was saved in this boot, for that anchor. */
void kallsyms_cache_open(struct image *image, uint64_t anchor_address);

/* Sets `symbol` to NULL outside the stretch of code that the cache covers. */
MUST_CHECK struct tally_error *kallsyms_cache_find(struct image *image, uint64_t address,
						   struct symbol **symbol);

/* Saves the image's symbols between those two addresses, if it can. */
void kallsyms_cache_save(const struct image *image, uint64_t anchor_address, uint64_t text_end);

void kallsyms_cache_close(struct kallsyms_cache *cache);
